/* Completion channels and asynchronous events. */
#include "queues.h"

#define PENDING_EVENTS 4096
#define ACKNOWLEDGEMENT_NANOS 10000000000ULL

struct channel {
	struct ibv_comp_channel verbs;
	int count;
	struct completion_queue *pending[PENDING_EVENTS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	struct channel *channel = allocate(sizeof *channel);
	/* A bad descriptor makes watching it fail. */
	channel->verbs = (struct ibv_comp_channel){context, injected_errno("watch") ? -1 : eventfd(0, EFD_CLOEXEC), 0};
	record("create_comp_channel");
	return &channel->verbs;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	FAIL_IF_INJECTED(__func__);
	record("destroy_comp_channel");
	close(channel->fd);
	poison_and_free(channel, sizeof(struct channel));
	return 0;
}

/* The caller holds the queue's lock. */
void raise_completion_event(struct completion_queue *queue)
{
	struct channel *channel = (struct channel *)queue->verbs.channel;
	queue->armed = false;
	pthread_mutex_lock(&lock);
	if (!channel->count || channel->pending[channel->count - 1] != queue) {
		require(channel->count < PENDING_EVENTS, "nobody takes a channel's events");
		channel->pending[channel->count++] = queue;
	}
	pthread_mutex_unlock(&lock);
	eventfd_write(channel->verbs.fd, 1);
}

int req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	FAIL_IF_INJECTED("ibv_req_notify_cq");
	struct completion_queue *queue = (struct completion_queue *)cq;
	pthread_spin_lock(&queue->lock);
	queue->armed = cq->channel;
	/* No timer stands behind a delayed completion, so its event comes early and often. */
	if (queue->armed && queue->taken < queue->added && queue->ring[queue->taken & queue->mask].due)
		raise_completion_event(queue);
	pthread_spin_unlock(&queue->lock);
	return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *verbs, struct ibv_cq **cq, void **user)
{
	struct channel *channel = (struct channel *)verbs;
	pthread_mutex_lock(&lock);
	struct completion_queue *queue = channel->count ? channel->pending[--channel->count] : NULL;
	if (queue)
		queue->events_taken++, *cq = &queue->verbs, *user = NULL;
	pthread_mutex_unlock(&lock);
	return queue ? 0 : (errno = EAGAIN, -1);
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) { __atomic_add_fetch(&cq->comp_events_completed, count, __ATOMIC_RELEASE); }

void drop_completion_events(struct completion_queue *queue)
{
	struct channel *channel = (struct channel *)queue->verbs.channel;
	if (!channel)
		return;
	pthread_mutex_lock(&lock);
	for (int i = channel->count; i--;)
		if (channel->pending[i] == queue)
			channel->pending[i] = channel->pending[--channel->count];
	pthread_mutex_unlock(&lock);
	uint64_t start = nanoseconds();
	while (__atomic_load_n(&queue->verbs.comp_events_completed, __ATOMIC_ACQUIRE) != queue->events_taken)
		require(nanoseconds() - start < ACKNOWLEDGEMENT_NANOS, "a completion event was never acknowledged");
}

/* A context holds one asynchronous event, while its element is not null. */
void raise_configured_event(struct ibv_qp *qp)
{
	long type = setting("STANDIN_EVENT", -1);
	if (type < 0)
		return;
	bool of_queue_pair = (type >= IBV_EVENT_QP_FATAL && type <= IBV_EVENT_PATH_MIG_ERR) || type == IBV_EVENT_QP_LAST_WQE_REACHED;
	struct ibv_async_event event = {.event_type = type};
	if (of_queue_pair)
		event.element.qp = qp;
	else if (type == IBV_EVENT_CQ_ERR)
		event.element.cq = qp->send_cq;
	else
		event.element.port_num = 1;
	context_of(qp->context)->event = event;
	eventfd_write(qp->context->async_fd, 1);
}

void drop_async_event(struct ibv_context *context, void *element)
{
	if (context_of(context)->event.element.qp == element)
		context_of(context)->event.element.qp = NULL;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	*event = context_of(context)->event;
	if (!event->element.qp)
		return errno = EAGAIN, -1;
	context_of(context)->event.element.qp = NULL;
	record("get_async_event");
	return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event) { record("ack_async_event"); }
