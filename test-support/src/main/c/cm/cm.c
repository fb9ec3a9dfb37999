/* A librdmacm for tests, which connects the identifiers of one process on the stand-in's first device. */
#include "../stand_in.h"
#include <rdma/rdma_cma.h>

#define NOTHING_LISTENS 8
#define REFUSED 28
#define FAIL_WITH_ERRNO_IF_INJECTED() do { if ((errno = injected_errno(__func__))) return -1; } while (0)

struct event {
	struct rdma_cm_event cm;
	struct event *next;
	char data[196];
};

struct channel {
	struct rdma_event_channel cm;
	struct event *events;
};

struct id {
	struct rdma_cm_id cm;
	struct id *next, *peer;
	struct rdma_conn_param offer;
	int unacknowledged;
	bool listens, connected;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct id *ids;
static struct ibv_device device = {.name = "standin0"};
static struct ibv_context context = {.device = &device};

static void unlock(int *unused) { pthread_mutex_unlock(&lock); }
#define LOCKED __attribute__((cleanup(unlock))) int locked = pthread_mutex_lock(&lock)

static struct event *send_event(struct id *to, int type, int status, const struct rdma_conn_param *offer, int padded)
{
	struct event *event = allocate(sizeof *event), **link = &((struct channel *)to->cm.channel)->events;
	event->cm = (struct rdma_cm_event){.id = &to->cm, .event = type, .status = status};
	if (offer) {
		if (offer->private_data_len)
			memcpy(event->data, offer->private_data, offer->private_data_len);
		event->cm.param.conn = (struct rdma_conn_param){.private_data = event->data, .private_data_len = padded,
			.responder_resources = offer->initiator_depth, .initiator_depth = offer->responder_resources};
	}
	while (*link)
		link = &(*link)->next;
	*link = event;
	eventfd_write(to->cm.channel->fd, 1);
	return event;
}

/* STANDIN_CM_EVENT=FUNCTION:TYPE:STATUS answers that function with this event, or with none if TYPE is -1. */
static bool injected_event(struct rdma_cm_id *id, const char *function)
{
	const char *fault = getenv("STANDIN_CM_EVENT");
	char name[32];
	int type, status;
	if (!fault || sscanf(fault, "%31[^:]:%d:%d", name, &type, &status) != 3 || strcmp(name, function))
		return false;
	if (type >= 0)
		send_event((struct id *)id, type, status, NULL, 0);
	return true;
}

struct rdma_event_channel *rdma_create_event_channel(void)
{
	FAIL_WITH_NULL_IF_INJECTED(__func__);
	struct channel *channel = allocate(sizeof *channel);
	channel->cm.fd = injected_errno("watch") ? -1 : eventfd(0, EFD_CLOEXEC);
	record("create_event_channel");
	return &channel->cm;
}

void rdma_destroy_event_channel(struct rdma_event_channel *channel)
{
	record("destroy_event_channel");
	close(channel->fd);
	poison_and_free(channel, sizeof(struct channel));
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **answer)
{
	LOCKED;
	struct event *event = ((struct channel *)channel)->events;
	if (!event)
		return errno = EAGAIN, -1;
	((struct channel *)channel)->events = event->next;
	((struct id *)event->cm.id)->unacknowledged++;
	*answer = &event->cm;
	return 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *event)
{
	LOCKED;
	((struct id *)event->id)->unacknowledged--;
	poison_and_free(event, sizeof(struct event));
	return 0;
}

static struct id *new_id(struct rdma_event_channel *channel)
{
	struct id *id = allocate(sizeof *id);
	*id = (struct id){.cm = {.verbs = &context, .channel = channel, .port_num = 1}, .next = ids};
	record("create_id");
	return ids = id;
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *user, enum rdma_port_space space)
{
	FAIL_WITH_ERRNO_IF_INJECTED();
	LOCKED;
	*id = &new_id(channel)->cm;
	return 0;
}

static void leave(struct id *id, int type, int status, const struct rdma_conn_param *farewell)
{
	if (id->peer) {
		send_event(id->peer, type, status, farewell, 148);
		id->peer = id->peer->peer = NULL;
	}
}

static void destroy(struct id *id)
{
	require(!id->unacknowledged, "an identifier was destroyed before its event was acknowledged");
	leave(id, id->connected ? RDMA_CM_EVENT_DISCONNECTED : RDMA_CM_EVENT_REJECTED, id->connected ? 0 : REFUSED, NULL);
	for (struct event **first = &((struct channel *)id->cm.channel)->events, **link = first, *event; (event = *link);) {
		if (event->cm.listen_id == &id->cm) {
			destroy((struct id *)event->cm.id);
			link = first;
		} else if (event->cm.id == &id->cm) {
			*link = event->next;
			free(event);
		} else {
			link = &event->next;
		}
	}
	struct id **link = &ids;
	while (*link != id)
		link = &(*link)->next;
	*link = id->next;
	record("destroy_id");
	poison_and_free(id, sizeof *id);
}

int rdma_destroy_id(struct rdma_cm_id *id)
{
	LOCKED;
	destroy((struct id *)id);
	return 0;
}

int rdma_set_option(struct rdma_cm_id *id, int level, int option, void *value, size_t size)
{
	FAIL_WITH_ERRNO_IF_INJECTED();
	record("set_option option=%d value=%u", option, *(uint8_t *)value);
	return 0;
}

static size_t size_of(struct sockaddr *address)
{
	return address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address)
{
	FAIL_WITH_ERRNO_IF_INJECTED();
	memcpy(&id->route.addr.src_storage, address, size_of(address));
	return 0;
}

int rdma_listen(struct rdma_cm_id *id, int backlog)
{
	FAIL_WITH_ERRNO_IF_INJECTED();
	LOCKED;
	((struct id *)id)->listens = !injected_event(id, __func__);
	return 0;
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *source, struct sockaddr *target, int timeout)
{
	FAIL_WITH_ERRNO_IF_INJECTED();
	LOCKED;
	memcpy(&id->route.addr.src_storage, source ? source : target, size_of(target));
	memcpy(&id->route.addr.dst_storage, target, size_of(target));
	if (!injected_event(id, __func__))
		send_event((struct id *)id, RDMA_CM_EVENT_ADDR_RESOLVED, 0, NULL, 0);
	return 0;
}

int rdma_resolve_route(struct rdma_cm_id *id, int timeout)
{
	FAIL_WITH_ERRNO_IF_INJECTED();
	LOCKED;
	if (!injected_event(id, __func__))
		send_event((struct id *)id, RDMA_CM_EVENT_ROUTE_RESOLVED, 0, NULL, 0);
	return 0;
}

int rdma_init_qp_attr(struct rdma_cm_id *id, struct ibv_qp_attr *attributes, int *mask)
{
	FAIL_WITH_ERRNO_IF_INJECTED();
	LOCKED;
	struct id *peer = ((struct id *)id)->peer;
	*mask = IBV_QP_STATE;
	if (attributes->qp_state == IBV_QPS_INIT)
		return 0;
	if (!peer)
		return errno = EINVAL, -1;
	attributes->path_mtu = IBV_MTU_4096;
	attributes->dest_qp_num = peer->offer.qp_num;
	attributes->max_dest_rd_atomic = peer->offer.initiator_depth;
	attributes->max_rd_atomic = peer->offer.responder_resources;
	return 0;
}

int rdma_connect(struct rdma_cm_id *cm, struct rdma_conn_param *offer)
{
	FAIL_WITH_ERRNO_IF_INJECTED();
	LOCKED;
	struct id *id = (struct id *)cm, *listener = ids;
	if (injected_event(cm, __func__))
		return 0;
	while (listener && !(listener->listens && listener->cm.route.addr.src_sin.sin_port == cm->route.addr.dst_sin.sin_port))
		listener = listener->next;
	if (!listener) {
		send_event(id, RDMA_CM_EVENT_REJECTED, NOTHING_LISTENS, NULL, 0);
		return 0;
	}
	id->offer = *offer;
	id->peer = new_id(listener->cm.channel);
	id->peer->peer = id;
	id->peer->cm.route.addr.src_storage = cm->route.addr.dst_storage;
	id->peer->cm.route.addr.dst_storage = cm->route.addr.src_storage;
	send_event(id->peer, RDMA_CM_EVENT_CONNECT_REQUEST, 0, offer, 56)->cm.listen_id = &listener->cm;
	return 0;
}

int rdma_accept(struct rdma_cm_id *cm, struct rdma_conn_param *offer)
{
	FAIL_WITH_ERRNO_IF_INJECTED();
	LOCKED;
	struct id *id = (struct id *)cm;
	if (!id->peer)
		return errno = EINVAL, -1;
	id->offer = *offer;
	if (!injected_event(cm, __func__))
		send_event(id->peer, RDMA_CM_EVENT_CONNECT_RESPONSE, 0, offer, 196);
	return 0;
}

int rdma_establish(struct rdma_cm_id *cm)
{
	FAIL_WITH_ERRNO_IF_INJECTED();
	LOCKED;
	struct id *id = (struct id *)cm;
	if (!id->peer)
		return errno = EINVAL, -1;
	id->connected = id->peer->connected = true;
	send_event(id->peer, RDMA_CM_EVENT_ESTABLISHED, 0, NULL, 0);
	return 0;
}

int rdma_reject(struct rdma_cm_id *id, const void *data, uint8_t length)
{
	LOCKED;
	leave((struct id *)id, RDMA_CM_EVENT_REJECTED, REFUSED, &(struct rdma_conn_param){.private_data = data, .private_data_len = length});
	return 0;
}

int rdma_disconnect(struct rdma_cm_id *cm)
{
	LOCKED;
	struct id *id = (struct id *)cm;
	if (id->peer && !injected_event(cm, __func__)) {
		leave(id, RDMA_CM_EVENT_DISCONNECTED, 0, NULL);
		send_event(id, RDMA_CM_EVENT_DISCONNECTED, 0, NULL, 0);
	}
	return 0;
}

int rdma_set_local_ece(struct rdma_cm_id *id, struct ibv_ece *ece)
{
	return 0;
}

int rdma_get_remote_ece(struct rdma_cm_id *id, struct ibv_ece *ece)
{
	*ece = (struct ibv_ece){0};
	return 0;
}

int rdma_join_multicast(struct rdma_cm_id *id, struct sockaddr *group, void *user)
{
	return errno = EOPNOTSUPP, -1;
}

int rdma_leave_multicast(struct rdma_cm_id *id, struct sockaddr *group)
{
	return errno = EADDRNOTAVAIL, -1;
}
