/* Queue pairs and completion queues: the data path. */
#include "stand_in.h"
#include <arpa/inet.h>
#include <inttypes.h>
#include <sys/uio.h>

#define SCATTERED_BYTES 32 /* mlx5 delivers reads this small inside the completion */

/* What a provider writes for the device to read. */
struct descriptor {
	uint64_t id, local, remote;
	uint32_t opcode, flags, length, local_key, remote_key;
	uint8_t last_byte;
} __attribute__((aligned(64)));

struct queue_pair {
	struct ibv_qp verbs;
	struct context *context;
	struct descriptor *ring;
	uint64_t mask, posted, retired, signaled, inlined, bytes, calls, first_post, fail_at;
	struct ibv_qp_cap capacity;
	enum ibv_wc_status failure;
	bool loopback, delivers_last_byte;
	char inline_data[];
};

struct entry {
	struct queue_pair *owner;
	uint64_t sequence, due;
	enum ibv_wc_status status;
};

struct completion_queue {
	struct ibv_cq verbs;
	pthread_spinlock_t lock;
	int users;
	uint64_t mask, added, taken;
	struct entry ring[];
};

static uint64_t ring_size(uint64_t least) { return least < 2 ? 2 : 2ULL << (63 - __builtin_clzll(least - 1)); }

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *user, struct ibv_comp_channel *channel, int vector)
{
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	uint64_t size = ring_size(entries);
	struct completion_queue *queue = allocate(sizeof *queue + size * sizeof(struct entry));
	queue->verbs = (struct ibv_cq){.context = context, .cqe = size};
	queue->mask = size - 1;
	pthread_spin_init(&queue->lock, 0);
	record("create_cq entries=%d", entries);
	return &queue->verbs;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	FAIL_IF_INJECTED(__func__);
	if (((struct completion_queue *)cq)->users)
		return EBUSY;
	record("destroy_cq");
	poison_and_free(cq, sizeof(struct completion_queue));
	return 0;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *request)
{
	static uint32_t serial;
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	if (request->cap.max_inline_data > setting("STANDIN_MAX_INLINE", 512))
		return errno = EINVAL, NULL;
	struct queue_pair *pair = allocate(sizeof *pair + request->cap.max_inline_data);
	uint32_t number = (getpid() & 0x7ff) << 13 | (__atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED) & 0x1fff);
	pair->verbs = (struct ibv_qp){.context = domain->context, .pd = domain, .send_cq = request->send_cq,
				      .qp_num = number, .qp_type = request->qp_type};
	pair->context = context_of(domain->context);
	pair->capacity = request->cap;
	pair->mask = ring_size(request->cap.max_send_wr) - 1;
	pair->ring = allocate((pair->mask + 1) * sizeof *pair->ring);
	pair->delivers_last_byte = setting("STANDIN_LAST_BYTE", 0);
	((struct completion_queue *)request->send_cq)->users++;
	record("create_qp number=%u depth=%u inline=%u", number, request->cap.max_send_wr, request->cap.max_inline_data);
	return &pair->verbs;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *to, int mask)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	if (to->qp_state == IBV_QPS_INIT) {
		FAIL_IF_INJECTED("init");
		record("init number=%u access=%u", qp->qp_num, to->qp_access_flags);
	} else if (to->qp_state == IBV_QPS_RTR) {
		FAIL_IF_INJECTED("rtr");
		if (to->max_dest_rd_atomic > pair->context->device.reads)
			return EINVAL;
		char gid[INET6_ADDRSTRLEN];
		pair->loopback = to->dest_qp_num == qp->qp_num;
		pair->failure = setting(pair->loopback ? "STANDIN_LOOPBACK_STATUS" : "STANDIN_STATUS", 0);
		pair->fail_at = pair->failure ? (uint64_t)setting("STANDIN_STATUS_AFTER", 0) : UINT64_MAX;
		record("rtr number=%u loopback=%d dlid=%u peer=%u psn=%u mtu=%u reads=%u global=%u gid_index=%u dgid=%s",
		       qp->qp_num, pair->loopback, to->ah_attr.dlid, to->dest_qp_num, to->rq_psn, 128u << to->path_mtu,
		       to->max_dest_rd_atomic, to->ah_attr.is_global, to->ah_attr.grh.sgid_index,
		       inet_ntop(AF_INET6, to->ah_attr.grh.dgid.raw, gid, sizeof gid));
	} else if (to->qp_state == IBV_QPS_RTS) {
		FAIL_IF_INJECTED("rts");
		if (to->max_rd_atomic > pair->context->device.reads)
			return EINVAL;
		record("rts number=%u loopback=%d psn=%u reads=%u timeout=%u retries=%u", qp->qp_num, pair->loopback,
		       to->sq_psn, to->max_rd_atomic, to->timeout, to->retry_cnt);
	}
	qp->state = to->qp_state;
	return 0;
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask, struct ibv_qp_init_attr *initial)
{
	*attributes = (struct ibv_qp_attr){.qp_state = qp->state, .cap = ((struct queue_pair *)qp)->capacity};
	*initial = (struct ibv_qp_init_attr){.cap = attributes->cap};
	return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	FAIL_IF_INJECTED(__func__);
	struct queue_pair *pair = (struct queue_pair *)qp;
	struct completion_queue *queue = (struct completion_queue *)qp->send_cq;
	pthread_spin_lock(&queue->lock);
	uint64_t kept = queue->taken;
	for (uint64_t i = queue->taken; i < queue->added; i++)
		if (queue->ring[i & queue->mask].owner != pair)
			queue->ring[kept++ & queue->mask] = queue->ring[i & queue->mask];
	queue->added = kept;
	queue->users--;
	pthread_spin_unlock(&queue->lock);
	record("destroy_qp number=%u loopback=%d requests=%" PRIu64 " signaled=%" PRIu64 " inline=%" PRIu64
	       " bytes=%" PRIu64 " calls=%" PRIu64 " first_post=%" PRIu64,
	       qp->qp_num, pair->loopback, pair->posted, pair->signaled, pair->inlined, pair->bytes, pair->calls,
	       pair->first_post);
	poison_and_free(pair->ring, (pair->mask + 1) * sizeof *pair->ring);
	poison_and_free(pair, sizeof *pair);
	return 0;
}

/* Queues a message behind those already on the link, and returns when its last byte leaves. */
static uint64_t transmit(struct context *context, uint64_t time, uint32_t length)
{
	uint64_t duration = length * context->timing.ticks_per_byte + 0.999;
	uint64_t free_at = __atomic_load_n(&context->link_free_at, __ATOMIC_RELAXED), sent;
	do
		sent = (free_at > time ? free_at : time) + duration;
	while (!__atomic_compare_exchange_n(&context->link_free_at, &free_at, sent, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return sent;
}

static void complete(struct queue_pair *pair, uint64_t due, enum ibv_wc_status status)
{
	struct completion_queue *queue = (struct completion_queue *)pair->verbs.send_cq;
	pthread_spin_lock(&queue->lock);
	if (queue->added - queue->taken > queue->mask) {
		fputs("the stand-in libibverbs overran a completion queue\n", stderr);
		abort();
	}
	queue->ring[queue->added++ & queue->mask] = (struct entry){pair, pair->posted, due, status};
	pthread_spin_unlock(&queue->lock);
}

static int post_one(struct queue_pair *pair, struct ibv_send_wr *request, uint64_t time)
{
	if (pair->posted - __atomic_load_n(&pair->retired, __ATOMIC_ACQUIRE) >= pair->capacity.max_send_wr)
		return ENOMEM;
	struct ibv_sge data = request->num_sge ? *request->sg_list : (struct ibv_sge){0};
	struct descriptor *descriptor = &pair->ring[pair->posted & pair->mask];
	descriptor->id = request->wr_id;
	descriptor->opcode = request->opcode;
	descriptor->flags = request->send_flags;
	descriptor->local = data.addr;
	descriptor->length = data.length;
	descriptor->local_key = data.lkey;
	descriptor->remote = request->wr.rdma.remote_addr;
	descriptor->remote_key = request->wr.rdma.rkey;
	if (request->send_flags & IBV_SEND_INLINE) {
		if (data.length > pair->capacity.max_inline_data)
			return ENOMEM;
		memcpy(pair->inline_data, (void *)data.addr, data.length);
		pair->inlined++;
	}
	if (pair->delivers_last_byte && data.length)
		descriptor->last_byte = ((uint8_t *)data.addr)[data.length - 1];

	struct timing *timing = &pair->context->timing;
	uint64_t sent = timing->ticks_per_byte > 0 ? transmit(pair->context, time, data.length) : time;
	uint64_t due = timing->delay || timing->ticks_per_byte > 0 ? sent + timing->delay : 0;
	if (pair->posted >= pair->fail_at) {
		if ((int)pair->failure > 0) /* a negative status stands for silence */
			complete(pair, due, pair->posted == pair->fail_at ? pair->failure : IBV_WC_WR_FLUSH_ERR);
	} else if (request->send_flags & IBV_SEND_SIGNALED) {
		complete(pair, due, IBV_WC_SUCCESS);
		pair->signaled++;
	}
	pair->posted++;
	pair->bytes += data.length;
	return 0;
}

int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **rejected)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	struct timing *timing = &pair->context->timing;
	uint64_t time = 0;
	if (!pair->calls++)
		pair->first_post = nanoseconds();
	if (timing->post_cost || timing->delay || timing->ticks_per_byte > 0) {
		finish_earlier_work(); /* or the caller's own cost would hide inside the spin, and the two would not add up */
		uint64_t ready = (time = now()) + timing->post_cost;
		while (time < ready)
			time = now();
	}
	for (; request; request = request->next) {
		int error = post_one(pair, request, time);
		if (error)
			return *rejected = request, error;
	}
	return 0;
}

/* Latency tools watch a write's last byte, so that much may cross to the peer's process. */
static void deliver_last_byte(struct queue_pair *pair, struct descriptor *write)
{
	struct iovec from = {&write->last_byte, 1}, to = {(char *)write->remote + write->length - 1, 1};
	if (pair->loopback)
		*(volatile uint8_t *)to.iov_base = write->last_byte;
	else
		process_vm_writev(write->remote_key >> KEY_SERIAL_BITS, &from, 1, &to, 1, 0);
}

int poll_cq(struct ibv_cq *cq, int limit, struct ibv_wc *completions)
{
	struct completion_queue *queue = (struct completion_queue *)cq;
	uint64_t time = 0;
	int count = 0;
	pthread_spin_lock(&queue->lock);
	for (; count < limit && queue->taken < queue->added; count++, queue->taken++) {
		struct entry *entry = &queue->ring[queue->taken & queue->mask];
		if (entry->due > time && entry->due > (time = now()))
			break;
		struct queue_pair *pair = entry->owner;
		struct descriptor *done = &pair->ring[entry->sequence & pair->mask];
		bool read = done->opcode == IBV_WR_RDMA_READ, moved = entry->status == IBV_WC_SUCCESS && done->length;
		if (moved && read && done->length <= SCATTERED_BYTES)
			*(volatile char *)(done->local + done->length - 1) = 0; /* faults if the buffer was unmapped */
		if (moved && !read && pair->delivers_last_byte)
			deliver_last_byte(pair, done);
		completions[count] = (struct ibv_wc){.wr_id = done->id, .status = entry->status, .byte_len = done->length,
						     .opcode = read ? IBV_WC_RDMA_READ : IBV_WC_RDMA_WRITE,
						     .vendor_err = entry->status ? 0x81 : 0, .qp_num = pair->verbs.qp_num};
		__atomic_store_n(&pair->retired, entry->sequence + 1, __ATOMIC_RELEASE);
	}
	pthread_spin_unlock(&queue->lock);
	return count;
}
