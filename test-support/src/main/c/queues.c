/* Creating, changing and destroying queue pairs and completion queues. */
#include "queues.h"
#include <arpa/inet.h>
#include <inttypes.h>

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *user, struct ibv_comp_channel *channel, int vector)
{
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	uint64_t size = ring_size(entries + 1);
	struct completion_queue *queue = allocate(sizeof *queue);
	queue->ring = allocate(size * sizeof *queue->ring);
	queue->verbs = (struct ibv_cq){.context = context, .channel = channel, .cqe = size - 1};
	queue->mask = size - 1;
	pthread_spin_init(&queue->lock, 0);
	record("create_cq entries=%d vector=%d", entries, vector);
	return &queue->verbs;
}

int ibv_resize_cq(struct ibv_cq *cq, int entries)
{
	FAIL_IF_INJECTED(__func__);
	struct completion_queue *queue = (struct completion_queue *)cq;
	uint64_t size = ring_size(entries + 1);
	struct entry *ring = allocate(size * sizeof *ring);
	pthread_spin_lock(&queue->lock);
	for (uint64_t i = queue->taken; i < queue->added; i++)
		ring[i & (size - 1)] = queue->ring[i & queue->mask];
	free(queue->ring);
	queue->ring = ring;
	cq->cqe = queue->mask = size - 1;
	pthread_spin_unlock(&queue->lock);
	record("resize_cq entries=%d", entries);
	return 0;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	FAIL_IF_INJECTED(__func__);
	if (((struct completion_queue *)cq)->users)
		return EBUSY;
	drop_completion_events((struct completion_queue *)cq);
	drop_async_event(cq->context, cq);
	record("destroy_cq");
	free(((struct completion_queue *)cq)->ring);
	poison_and_free(cq, sizeof(struct completion_queue));
	return 0;
}

/* As mlx5 does: a send ring is a power of two of bytes, cut into slots that hold the largest request, and a receive
 * ring has a power of two of slots and at least 64 bytes. */
static void round_depths_up(struct ibv_qp_cap *capacity, enum ibv_qp_type type)
{
	uint32_t elements = 16 * capacity->max_send_sge, inlined = (capacity->max_inline_data + 4 + 15) & ~15;
	uint32_t slot = ((type == IBV_QPT_UD ? 64 : 192) + (elements > inlined ? elements : inlined) + 63) & ~63;
	capacity->max_send_wr = ring_size((uint64_t)capacity->max_send_wr * slot) / slot;
	if (capacity->max_recv_wr) {
		uint32_t receive = ring_size(16 * capacity->max_recv_sge);
		uint64_t bytes = ring_size((uint64_t)capacity->max_recv_wr * receive);
		capacity->max_recv_wr = (bytes < 64 ? 64 : bytes) / receive;
	}
}

/* The stand-in has no ibv_wr_* functions. */
struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *queue_pair)
{
	(void)queue_pair;
	return NULL;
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
				      .recv_cq = request->recv_cq, .srq = request->srq, .qp_num = number,
				      .qp_type = request->qp_type};
	pair->context = context_of(domain->context);
	uint32_t asked = request->cap.max_send_wr;
	round_depths_up(&request->cap, request->qp_type);
	pair->capacity = request->cap;
	pair->mask = ring_size(request->cap.max_send_wr) - 1;
	pair->ring = allocate((pair->mask + 1) * sizeof *pair->ring);
	pair->delivers_last_byte = setting("STANDIN_LAST_BYTE", 0);
	((struct completion_queue *)request->send_cq)->users++;
	((struct completion_queue *)request->recv_cq)->users++;
	if (request->srq)
		((struct shared_queue *)request->srq)->users++;
	pair->strict = setting("STANDIN_STRICT", 0);
	pair->scatters = request->qp_type != IBV_QPT_UD && setting("MLX5_SCATTER_TO_CQE", 1);
	pair->own_receives.depth = request->cap.max_recv_wr;
	enrol(pair);
	record("create_qp number=%u depth=%u inline=%u type=%d shared=%d", number, asked,
	       request->cap.max_inline_data, request->qp_type, !!request->srq);
	return &pair->verbs;
}

static void purge(struct ibv_cq *cq, struct queue_pair *pair)
{
	struct completion_queue *queue = (struct completion_queue *)cq;
	pthread_spin_lock(&queue->lock);
	uint64_t kept = queue->taken;
	for (uint64_t i = queue->taken; i < queue->added; i++) {
		struct entry *entry = &queue->ring[i & queue->mask];
		if (entry->owner != pair)
			queue->ring[kept++ & queue->mask] = *entry;
		else if (entry->received)
			finish_receive(entry->receive, NULL);
	}
	queue->added = kept;
	pthread_spin_unlock(&queue->lock);
}

static void abandon_requests(struct queue_pair *pair)
{
	drop_receives(&pair->own_receives);
	purge(pair->verbs.send_cq, pair);
	purge(pair->verbs.recv_cq, pair);
	pair->retired = pair->posted;
	pair->waiting = 0;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *to, int mask)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	if (to->qp_state == IBV_QPS_INIT) {
		FAIL_IF_INJECTED("init");
		record("init number=%u access=%u pkey=%u port=%u", qp->qp_num, to->qp_access_flags, to->pkey_index, to->port_num);
	} else if (to->qp_state == IBV_QPS_RTR) {
		FAIL_IF_INJECTED("rtr");
		if (to->max_dest_rd_atomic > pair->context->device.reads)
			return EINVAL;
		char gid[INET6_ADDRSTRLEN];
		pair->peer = to->dest_qp_num;
		pair->loopback = to->dest_qp_num == qp->qp_num;
		pair->failure = setting(pair->loopback ? "STANDIN_LOOPBACK_STATUS" : "STANDIN_STATUS", 0);
		pair->fail_at = pair->failure ? (uint64_t)setting("STANDIN_STATUS_AFTER", 0) : UINT64_MAX;
		record("rtr number=%u loopback=%d dlid=%u peer=%u psn=%u mtu=%u reads=%u global=%u gid_index=%u dgid=%s"
		       " sl=%u tclass=%u flow=%u",
		       qp->qp_num, pair->loopback, to->ah_attr.dlid, to->dest_qp_num, to->rq_psn, 128u << to->path_mtu,
		       to->max_dest_rd_atomic, to->ah_attr.is_global, to->ah_attr.grh.sgid_index,
		       inet_ntop(AF_INET6, to->ah_attr.grh.dgid.raw, gid, sizeof gid), to->ah_attr.sl,
		       to->ah_attr.grh.traffic_class, to->ah_attr.grh.flow_label);
	} else if (to->qp_state == IBV_QPS_RTS) {
		FAIL_IF_INJECTED("rts");
		if (to->max_rd_atomic > pair->context->device.reads)
			return EINVAL;
		record("rts number=%u loopback=%d psn=%u reads=%u timeout=%u retries=%u", qp->qp_num, pair->loopback,
		       to->sq_psn, to->max_rd_atomic, to->timeout, to->retry_cnt);
		raise_configured_event(qp);
	} else if (to->qp_state == IBV_QPS_ERR) {
		FAIL_IF_INJECTED("error");
		pair->failure = IBV_WC_WR_FLUSH_ERR;
		pair->fail_at = 0;
	} else if (to->qp_state == IBV_QPS_RESET) {
		FAIL_IF_INJECTED("reset");
		withdraw(pair);
		abandon_requests(pair);
		qp->state = IBV_QPS_RESET;
		enrol(pair);
	}
	qp->state = to->qp_state;
	if (qp->state == IBV_QPS_ERR)
		flush_receives(pair);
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
	withdraw(pair);
	abandon_requests(pair);
	drop_async_event(qp->context, qp);
	((struct completion_queue *)qp->send_cq)->users--;
	((struct completion_queue *)qp->recv_cq)->users--;
	if (qp->srq)
		((struct shared_queue *)qp->srq)->users--;
	record("destroy_qp number=%u loopback=%d requests=%" PRIu64 " signaled=%" PRIu64 " inline=%" PRIu64
	       " bytes=%" PRIu64 " calls=%" PRIu64,
	       qp->qp_num, pair->loopback, pair->posted, pair->signaled, pair->inlined, pair->bytes, pair->calls);
	poison_and_free(pair->ring, (pair->mask + 1) * sizeof *pair->ring);
	poison_and_free(pair, sizeof *pair);
	return 0;
}

int ibv_query_ece(struct ibv_qp *qp, struct ibv_ece *ece)
{
	return EOPNOTSUPP;
}
