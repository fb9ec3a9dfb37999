/* Posting to a send queue, and polling. */
#include "queues.h"
#include <sys/uio.h>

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
	add_completion(pair->verbs.send_cq, (struct entry){pair, {pair->posted}, due, status, false});
}

/* Reads whatever a provider would read through the request, and returns the length of all its elements. */
static __attribute__((noinline)) uint32_t examine(struct queue_pair *pair, struct ibv_send_wr *request)
{
	struct ibv_context *context = pair->verbs.context;
	uint32_t length = 0;
	require(request->num_sge <= (int)pair->capacity.max_send_sge, "a request has too many elements");
	if (pair->verbs.qp_type == IBV_QPT_UD)
		require(request->wr.ud.ah->context == context, "a request names a destroyed address handle");
	if (request->opcode == IBV_WR_BIND_MW)
		require(request->bind_mw.mw->context == context && request->bind_mw.bind_info.mr->context == context,
			"a request names a destroyed window or region");
	bool fills = request->opcode >= IBV_WR_RDMA_READ && request->opcode <= IBV_WR_ATOMIC_FETCH_AND_ADD;
	for (int i = 0; i < request->num_sge; i++) {
		if (pair->strict == 1 || (pair->strict && request->send_flags & IBV_SEND_INLINE))
			require_registered(&request->sg_list[i], fills);
		if (request->send_flags & IBV_SEND_INLINE)
			(void)*(volatile char *)request->sg_list[i].addr;
		length += request->sg_list[i].length;
	}
	return length;
}

static int post_one(struct queue_pair *pair, struct ibv_send_wr *request, uint64_t time)
{
	if (pair->posted - __atomic_load_n(&pair->retired, __ATOMIC_ACQUIRE) >= pair->capacity.max_send_wr)
		return ENOMEM;
	struct ibv_sge data = request->num_sge ? *request->sg_list : (struct ibv_sge){0};
	uint32_t length = data.length;
	bool plain = request->opcode == IBV_WR_RDMA_WRITE || request->opcode == IBV_WR_RDMA_READ;
	if (__builtin_expect(!plain || request->num_sge > 1 || pair->strict, false))
		length = examine(pair, request);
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
		if (length > pair->capacity.max_inline_data)
			return ENOMEM;
		memcpy(pair->inline_data, (void *)data.addr, data.length);
		pair->inlined++;
	}
	if (pair->delivers_last_byte && data.length)
		descriptor->last_byte = ((uint8_t *)data.addr)[data.length - 1];

	struct timing *timing = &pair->context->timing;
	uint64_t sent = timing->ticks_per_byte > 0 ? transmit(pair->context, time, length) : time;
	uint64_t due = timing->delay || timing->ticks_per_byte > 0 ? sent + timing->delay : 0;
	if (pair->posted >= pair->fail_at) {
		if ((int)pair->failure > 0) /* a negative status stands for silence */
			complete(pair, due, pair->posted == pair->fail_at ? pair->failure : IBV_WC_WR_FLUSH_ERR);
	} else if (request->send_flags & IBV_SEND_SIGNALED) {
		complete(pair, due, IBV_WC_SUCCESS);
		pair->signaled++;
	}
	if (!plain && pair->posted < pair->fail_at)
		deliver_message(pair, request, length);
	pair->posted++;
	pair->bytes += length;
	return 0;
}

int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **rejected)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	struct timing *timing = &pair->context->timing;
	uint64_t time = 0;
	pair->calls++;
	if (timing->delay || timing->ticks_per_byte > 0)
		time = now();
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

static const enum ibv_wc_opcode completed_as[] = {
	[IBV_WR_RDMA_WRITE] = IBV_WC_RDMA_WRITE, [IBV_WR_RDMA_WRITE_WITH_IMM] = IBV_WC_RDMA_WRITE,
	[IBV_WR_RDMA_READ] = IBV_WC_RDMA_READ, [IBV_WR_ATOMIC_CMP_AND_SWP] = IBV_WC_COMP_SWAP,
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = IBV_WC_FETCH_ADD, [IBV_WR_LOCAL_INV] = IBV_WC_LOCAL_INV,
	[IBV_WR_BIND_MW] = IBV_WC_BIND_MW, [IBV_WR_SEND_WITH_INV] = IBV_WC_SEND,
};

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
		if (entry->received) {
			finish_receive(entry->receive, &completions[count]);
			continue;
		}
		struct queue_pair *pair = entry->owner;
		struct descriptor *done = &pair->ring[entry->sequence & pair->mask];
		bool moved = entry->status == IBV_WC_SUCCESS && done->length;
		if (moved && done->opcode == IBV_WR_RDMA_WRITE && pair->delivers_last_byte)
			deliver_last_byte(pair, done);
		completions[count] = (struct ibv_wc){.wr_id = done->id, .status = entry->status, .byte_len = done->length,
						     .opcode = completed_as[done->opcode],
						     .vendor_err = entry->status ? 0x81 : 0, .qp_num = pair->verbs.qp_num};
		__atomic_store_n(&pair->retired, entry->sequence + 1, __ATOMIC_RELEASE);
	}
	pthread_spin_unlock(&queue->lock);
	return count;
}
