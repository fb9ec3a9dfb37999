/* Receive queues. A message to a queue pair of this process completes a receive there, but brings no payload. */
#include "queues.h"

#define DATAGRAM_HEADER 40

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct queue_pair *pairs;

void enrol(struct queue_pair *pair)
{
	pthread_mutex_lock(&lock);
	pair->next = pairs;
	pairs = pair;
	pthread_mutex_unlock(&lock);
}

void withdraw(struct queue_pair *pair)
{
	pthread_mutex_lock(&lock);
	struct queue_pair **link = &pairs;
	while (*link != pair)
		link = &(*link)->next;
	*link = pair->next;
	pthread_mutex_unlock(&lock);
}

static struct receive_queue *receives_of(struct queue_pair *pair)
{
	return pair->verbs.srq ? &((struct shared_queue *)pair->verbs.srq)->receives : &pair->own_receives;
}

static bool complete_receive(struct queue_pair *pair, struct receive_queue *queue, struct ibv_wc message)
{
	struct receive *receive = queue->first;
	if (!receive)
		return false;
	queue->first = receive->next;
	message.wr_id = receive->completion.wr_id;
	message.qp_num = pair->verbs.qp_num;
	if (message.opcode == IBV_WC_RECV && message.byte_len > receive->room)
		message.status = IBV_WC_LOC_LEN_ERR;
	receive->completion = message;
	receive->scatters = pair->scatters;
	add_completion(pair->verbs.recv_cq, (struct entry){.owner = pair, .receive = receive, .received = true});
	return true;
}

static void catch_up(struct queue_pair *pair)
{
	if (pair->verbs.state == IBV_QPS_ERR)
		while (complete_receive(pair, &pair->own_receives, (struct ibv_wc){.status = IBV_WC_WR_FLUSH_ERR})) {}
	else
		while (pair->waiting && complete_receive(pair, receives_of(pair), pair->last_message))
			pair->waiting--;
}

void flush_receives(struct queue_pair *pair)
{
	pthread_mutex_lock(&lock);
	catch_up(pair);
	pthread_mutex_unlock(&lock);
}

void deliver_message(struct queue_pair *from, struct ibv_send_wr *request, uint32_t length)
{
	bool datagram = from->verbs.qp_type == IBV_QPT_UD, write = request->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
	bool immediate = write || request->opcode == IBV_WR_SEND_WITH_IMM;
	if (!immediate && request->opcode != IBV_WR_SEND && request->opcode != IBV_WR_SEND_WITH_INV)
		return;
	pthread_mutex_lock(&lock);
	struct queue_pair *to = pairs;
	while (to && to->verbs.qp_num != (datagram ? request->wr.ud.remote_qpn : from->peer))
		to = to->next;
	if (to && (to->verbs.state == IBV_QPS_RTR || to->verbs.state == IBV_QPS_RTS)) {
		to->last_message = (struct ibv_wc){
			.opcode = write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
			.byte_len = length + (datagram ? DATAGRAM_HEADER : 0), .imm_data = request->imm_data,
			.src_qp = from->verbs.qp_num, .slid = from->context->device.port.lid,
			.wc_flags = immediate ? IBV_WC_WITH_IMM : request->opcode == IBV_WR_SEND_WITH_INV ? IBV_WC_WITH_INV : 0,
		};
		to->waiting++;
		catch_up(to);
		if (from->verbs.qp_type != IBV_QPT_RC)
			to->waiting = 0;
	}
	pthread_mutex_unlock(&lock);
}

/* Without a completion to fill, the receive is only discarded. */
void finish_receive(struct receive *receive, struct ibv_wc *completion)
{
	struct ibv_wc *done = &receive->completion;
	if (completion) {
		*completion = *done;
		if (receive->scatters && !done->status && done->opcode == IBV_WC_RECV && done->byte_len && done->byte_len <= SCATTERED_BYTES)
			*(volatile char *)receive->local = 0; /* faults if the buffer was unmapped */
	}
	__atomic_sub_fetch(&receive->queue->outstanding, 1, __ATOMIC_RELEASE);
	poison_and_free(receive, sizeof *receive);
}

void drop_receives(struct receive_queue *queue)
{
	for (struct receive *receive; (receive = queue->first);) {
		queue->first = receive->next;
		finish_receive(receive, NULL);
	}
}

static int append(struct receive_queue *queue, struct ibv_recv_wr *request, struct ibv_recv_wr **rejected)
{
	bool strict = setting("STANDIN_STRICT", 0);
	for (; request; request = request->next) {
		if (__atomic_load_n(&queue->outstanding, __ATOMIC_ACQUIRE) >= queue->depth)
			return *rejected = request, ENOMEM;
		struct receive *receive = malloc(sizeof *receive);
		*receive = (struct receive){.queue = queue, .completion.wr_id = request->wr_id};
		for (int i = 0; i < request->num_sge; i++) {
			if (strict)
				require_registered(&request->sg_list[i], true);
			receive->local = request->sg_list[i].addr;
			receive->room += request->sg_list[i].length;
		}
		*(queue->first ? &queue->last->next : &queue->first) = receive;
		queue->last = receive;
		__atomic_add_fetch(&queue->outstanding, 1, __ATOMIC_RELAXED);
	}
	return 0;
}

int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **rejected)
{
	require(!qp->srq && qp->state != IBV_QPS_RESET, "a queue pair that takes no receives got one");
	pthread_mutex_lock(&lock);
	int error = append(&((struct queue_pair *)qp)->own_receives, request, rejected);
	catch_up((struct queue_pair *)qp);
	pthread_mutex_unlock(&lock);
	return error;
}

int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *request, struct ibv_recv_wr **rejected)
{
	pthread_mutex_lock(&lock);
	int error = append(&((struct shared_queue *)srq)->receives, request, rejected);
	for (struct queue_pair *pair = pairs; pair; pair = pair->next)
		if (pair->verbs.srq == srq)
			catch_up(pair);
	pthread_mutex_unlock(&lock);
	return error;
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *domain, struct ibv_srq_init_attr *request)
{
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	struct shared_queue *queue = allocate(sizeof *queue);
	record("create_srq depth=%u", request->attr.max_wr);
	request->attr.max_wr = ring_size(request->attr.max_wr + 1) - 1;
	queue->verbs = (struct ibv_srq){.context = domain->context, .pd = domain};
	queue->receives.depth = request->attr.max_wr;
	return &queue->verbs;
}

int ibv_destroy_srq(struct ibv_srq *srq)
{
	FAIL_IF_INJECTED(__func__);
	struct shared_queue *queue = (struct shared_queue *)srq;
	require(!queue->users, "a shared receive queue was destroyed while in use");
	drop_receives(&queue->receives);
	record("destroy_srq");
	poison_and_free(queue, sizeof *queue);
	return 0;
}
