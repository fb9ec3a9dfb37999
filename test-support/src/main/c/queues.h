/* What the files of the data path share. */
#pragma once
#include "stand_in.h"

#pragma GCC visibility push(hidden)

#define SCATTERED_BYTES 64 /* mlx5 delivers receives this small inside the completion */

/* What a provider writes for the device to read. */
struct descriptor {
	uint64_t id, local, remote;
	uint32_t opcode, flags, length, local_key, remote_key;
	uint8_t last_byte;
} __attribute__((aligned(64)));

struct receive {
	struct receive *next;
	struct receive_queue *queue;
	uint64_t local;
	uint32_t room;
	bool scatters;
	struct ibv_wc completion;
};

struct receive_queue {
	struct receive *first, *last;
	uint32_t depth, outstanding;
};

struct shared_queue {
	struct ibv_srq verbs;
	struct receive_queue receives;
	_Atomic int users;
};

struct queue_pair {
	struct ibv_qp verbs;
	struct context *context;
	struct descriptor *ring;
	uint64_t mask, posted, retired, signaled, inlined, bytes, calls, fail_at;
	struct ibv_qp_cap capacity;
	enum ibv_wc_status failure;
	bool loopback, delivers_last_byte, scatters;
	int strict;
	uint32_t peer;
	struct queue_pair *next;
	struct receive_queue own_receives;
	/* Reliable messages that found no receive, and the last of them, which stands for all. */
	uint64_t waiting;
	struct ibv_wc last_message;
	char inline_data[];
};

struct entry {
	struct queue_pair *owner;
	union {
		uint64_t sequence;
		struct receive *receive;
	};
	uint64_t due;
	enum ibv_wc_status status;
	bool received;
};

struct completion_queue {
	struct ibv_cq verbs;
	pthread_spinlock_t lock;
	_Atomic int users;
	bool armed;
	uint32_t events_taken;
	uint64_t mask, added, taken;
	struct entry *ring;
};

static inline uint64_t ring_size(uint64_t least) { return least < 2 ? 2 : 2ULL << (63 - __builtin_clzll(least - 1)); }

/* events.c */
void raise_completion_event(struct completion_queue *queue);
void drop_completion_events(struct completion_queue *queue);
void raise_configured_event(struct ibv_qp *qp);
void drop_async_event(struct ibv_context *context, void *element);

/* receives.c */
void enrol(struct queue_pair *pair);
void withdraw(struct queue_pair *pair);
void flush_receives(struct queue_pair *pair);
void drop_receives(struct receive_queue *queue);
void deliver_message(struct queue_pair *from, struct ibv_send_wr *request, uint32_t length);
void finish_receive(struct receive *receive, struct ibv_wc *completion);

static inline void add_completion(struct ibv_cq *cq, struct entry entry)
{
	struct completion_queue *queue = (struct completion_queue *)cq;
	pthread_spin_lock(&queue->lock);
	require(queue->added - queue->taken <= queue->mask, "a completion queue overflowed");
	queue->ring[queue->added++ & queue->mask] = entry;
	if (__builtin_expect(queue->armed, false))
		raise_completion_event(queue);
	pthread_spin_unlock(&queue->lock);
}

#pragma GCC visibility pop
