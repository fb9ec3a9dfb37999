/* The InfiniBand CM's messages, which RoCE uses too: REQ, REP and RTU to connect, REJ to refuse, DREQ and DREP to part.
 * The sender's thread also does the receiving kernel's work, so a stopped process still answers. */
#include "cm.h"

enum { REQ_BYTES = 56, REP_BYTES = 196, REJ_BYTES = 148 }; /* of private data; rdma_cm keeps 36 more of a REQ's */
enum { REJ_TIMEOUT = 4, REJ_NO_SERVICE = 8, REJ_CONSUMER = 28, REJ_VENDOR_OPTION = 35 };
enum { SIDR_UNSUPPORTED = 1, SIDR_REJECT = 2 };
enum { RETRIES = 15, RESPONSE_TIME = 20, SERVICE_TIME = 24, ACK_DELAY = 16 }; /* A time is 4.096 us times 2 to this power. */

static uint64_t to_ms(int time) { return 1ull << (time > 8 ? time - 8 : 0); }
static uint8_t at_most_7(uint8_t count) { return count < 7 ? count : 7; }

/* A round trip and the far NIC's delay: the greater of the two, doubled if the other is at least half of it. */
uint8_t cm_ack_timeout(const struct cm_id *id)
{
    int trip = id->path.life_time + 1, longer = trip > ACK_DELAY ? trip : ACK_DELAY, shorter = trip + ACK_DELAY - longer;
    int time = longer + (shorter >= longer - 1);
    return time < 31 ? time : 31;
}

static struct cm_id *peer_of(const struct cm_id *id)
{
    struct cm_id *peer = &cm->ids[id->peer.index];
    return peer->stage != UNUSED && peer->serial == id->peer.serial ? peer : NULL;
}

static void await_answer(struct cm_id *id) { cm_wait_ms(id, 2 * to_ms(id->path.life_time) + to_ms(RESPONSE_TIME)); }

static void become(struct cm_id *id, enum talk talk)
{
    id->talk = talk;
    id->due_at = id->tries = 0;
    if (talk == REQ_SENT || talk == REP_SENT || talk == DREQ_SENT) await_answer(id);
    if (talk == TIMEWAIT) cm_wait_ms(id, to_ms(cm_ack_timeout(id)));
}

/* A message has no length, so its receiver gets the whole field, padded with zeros. */
static void put_private_data(struct rdma_ucm_event_resp *event, const uint8_t *bytes, size_t size, size_t field)
{
    if (size) memcpy(event->param.conn.private_data, bytes, size);
    event->param.conn.private_data_len = field;
}

/* Gives an id the terms in its peer's REQ or REP, and copies them into the event. One side's reads out are the other's in. */
static void take_offer(struct cm_id *id, const struct cm_id *from, struct rdma_ucm_event_resp *event, size_t field)
{
    const struct rdma_ucm_conn_param *offer = &from->offer;
    id->far_qp = offer->qp_num & 0xffffff, id->far_psn = from->psn;
    id->reads_in = offer->initiator_depth, id->reads_out = offer->responder_resources;
    id->rnr_retries = at_most_7(offer->rnr_retry_count);
    event->param.conn = (struct rdma_ucm_conn_param){
        .qp_num = id->far_qp, .srq = !!offer->srq, .responder_resources = id->reads_in, .initiator_depth = id->reads_out,
        .flow_control = offer->flow_control & 1, .rnr_retry_count = id->rnr_retries};
    event->ece = from->ece;
    put_private_data(event, offer->private_data, offer->private_data_len, field);
}

static void receive_rej(struct cm_id *id, int reason, const uint8_t *bytes, size_t size)
{
    if (!id || id->talk >= DREQ_RECEIVED) return;
    become(id, id->talk <= REP_SENT ? ENDED : TIMEWAIT);
    if (id->datagram) return (void)cm_post(id, EVENT_UNREACHABLE, reason == REJ_NO_SERVICE ? SIDR_UNSUPPORTED : SIDR_REJECT);
    if (id->stage == CONNECT) put_private_data(cm_post(id, EVENT_REJECTED, reason), bytes, size, REJ_BYTES);
}

static int send_rej(struct cm_id *id, int reason, const uint8_t *bytes, size_t size)
{
    if (size > REJ_BYTES || id->talk < REQ_SENT || id->talk > REP_RECEIVED) return EINVAL;
    become(id, id->talk == REP_SENT ? TIMEWAIT : ENDED);
    receive_rej(peer_of(id), reason, bytes, size);
    return 0;
}

static bool serves(const struct cm_id *listener, const union address *a)
{
    if (!cm_is_wildcard(&listener->source)) return cm_same_address(&listener->source, a);
    return !listener->one_family || listener->source.any.sa_family == a->any.sa_family;
}

static void receive_req(struct cm_id *listener, struct cm_id *from)
{
    struct cm_id *id = listener->backlog ? cm_id_add(listener->channel) : NULL;
    if (!id) return; /* A full backlog drops the request, and the client sends it again some seconds later. */
    listener->backlog--;
    id->stage = CONNECT, id->talk = REQ_RECEIVED, id->datagram = from->datagram;
    id->source = from->destination, id->destination = from->source;
    id->port = from->far_port, id->far_port = from->port;
    id->path = from->path, id->retries = from->retries;
    id->peer.index = cm_index(from), id->peer.serial = from->serial;
    from->peer.index = cm_index(id), from->peer.serial = id->serial;
    struct rdma_ucm_event_resp *event = cm_post(listener, EVENT_CONNECT_REQUEST, 0);
    take_offer(id, from, event, REQ_BYTES);
    event->id = cm_index(id);
    event->param.conn.retry_count = id->retries;
    if (id->datagram) event->param.ud = (struct rdma_ucm_ud_param){};
}

static void send_req(struct cm_id *id)
{
    int reason = REJ_NO_SERVICE;
    if (!wire_joins_ports(id->port, id->far_port)) return;
    EACH_ID(listener) {
        if (listener->stage != LISTENING || listener->source.v4.sin_port != id->destination.v4.sin_port) continue;
        if (listener->datagram != id->datagram || cm_host(listener) != host_of(&ports[id->far_port].device)) continue;
        if (listener->port != NO_PORT && listener->port != id->far_port) continue;
        if (serves(listener, &id->destination)) return receive_req(listener, id);
        reason = REJ_CONSUMER;
    }
    receive_rej(id, reason, NULL, 0);
}

int cm_connect(struct cm_id *id, const struct rdma_ucm_connect *in)
{
    if (!in->conn_param.valid || id->stage != ROUTE_RESOLVED || in->conn_param.private_data_len > REQ_BYTES) return EINVAL;
    if (ports[id->port].device.roce && cm_is_wildcard(&id->destination)) return EINVAL; /* It is no port's GID. */
    id->offer = in->conn_param, id->ece = in->ece;
    id->reads_in = id->offer.responder_resources, id->reads_out = id->offer.initiator_depth;
    id->retries = at_most_7(id->offer.retry_count);
    id->stage = CONNECT;
    become(id, REQ_SENT);
    send_req(id);
    return 0;
}

static int send_rep(struct cm_id *id, const struct rdma_ucm_accept *in)
{
    struct cm_id *peer = peer_of(id);
    if (id->talk != REQ_RECEIVED || in->conn_param.private_data_len > REP_BYTES) return EINVAL;
    id->offer = in->conn_param, id->ece = in->ece, id->user_handle = in->uid;
    id->reads_in = id->offer.responder_resources, id->reads_out = id->offer.initiator_depth;
    become(id, id->datagram ? ENDED : REP_SENT);
    if (!peer || peer->talk != REQ_SENT) return 0;
    if (id->datagram) return become(peer, ENDED), cm_answer_lookup(peer, id->offer.qp_num), 0;
    become(peer, REP_RECEIVED);
    take_offer(peer, id, cm_post(peer, EVENT_CONNECT_RESPONSE, 0), REP_BYTES);
    return 0;
}

static void establish(struct cm_id *id)
{
    become(id, ESTABLISHED);
    cm_post(id, EVENT_ESTABLISHED, 0);
}

static int send_rtu(struct cm_id *id)
{
    struct cm_id *peer = peer_of(id);
    if (id->talk != REP_RECEIVED) return EINVAL;
    become(id, ESTABLISHED);
    if (peer && peer->talk == REP_SENT) establish(peer);
    return 0;
}

/* The server accepts with terms, and the client confirms without. If either fails, the kernel rejects the peer. */
int cm_accept(struct cm_id *id, const struct rdma_ucm_accept *in)
{
    if (id->stage != CONNECT) return EINVAL;
    int error = in->conn_param.valid ? send_rep(id, in) : send_rtu(id);
    if (error) send_rej(id, REJ_CONSUMER, NULL, 0);
    return error;
}

int cm_reject(struct cm_id *id, const struct rdma_ucm_reject *in)
{
    int reason = in->reason ?: REJ_CONSUMER;
    if (reason != REJ_CONSUMER && reason != REJ_VENDOR_OPTION) return EINVAL;
    return send_rej(id, reason, in->private_data, in->private_data_len);
}

int cm_notify(struct cm_id *id, uint32_t event)
{
    if (event != IBV_EVENT_COMM_EST) return EINVAL;
    if (id->talk != REP_SENT) return id->talk == ESTABLISHED ? EISCONN : EINVAL;
    establish(id);
    return 0;
}

static void report_disconnect(struct cm_id *id, enum talk talk, int status)
{
    become(id, talk);
    if (id->stage == CONNECT) cm_post(id, EVENT_DISCONNECTED, status);
    id->stage = DISCONNECT;
}

/* The peer's kernel answers by itself only for an id that has gone. Otherwise it waits for the program to disconnect. */
static void send_dreq(struct cm_id *id)
{
    struct cm_id *peer = peer_of(id);
    become(id, DREQ_SENT);
    if (!peer || peer->talk == TIMEWAIT) report_disconnect(id, TIMEWAIT, 0);
    else if (peer->talk == REP_SENT || peer->talk == ESTABLISHED || peer->talk == DREQ_SENT) report_disconnect(peer, DREQ_RECEIVED, 0);
}

static void send_drep(struct cm_id *id)
{
    struct cm_id *peer = peer_of(id);
    become(id, TIMEWAIT);
    if (peer && (peer->talk == DREQ_SENT || peer->talk == DREQ_RECEIVED)) report_disconnect(peer, TIMEWAIT, 0);
}

/* Once a connection has begun, this succeeds even in a state in which it does nothing. */
int cm_disconnect(struct cm_id *id)
{
    if (id->talk == ESTABLISHED) send_dreq(id);
    else if (id->talk == DREQ_RECEIVED) send_drep(id);
    return id->talk == NOT_BEGUN ? EINVAL : 0;
}

/* What the kernel sends for an id that is destroyed, or whose process ends. */
void cm_hang_up(struct cm_id *id)
{
    if (send_rej(id, id->talk == REQ_SENT ? REJ_TIMEOUT : REJ_CONSUMER, NULL, 0)) cm_disconnect(id);
}

/* The kernel ends the id of a device that goes. Its peer is told nothing, since the device sends no more. */
void cm_remove_device(struct cm_id *id)
{
    cm_post(id, EVENT_DEVICE_REMOVAL, 0);
    become(id, ENDED);
    id->stage = DISCONNECT, id->holds_port = false, id->port = NO_PORT;
}

/* A kernel that holds a REQ or a REP for a slow program answers each repeat by asking for more time. */
void cm_message_timed_out(struct cm_id *id)
{
    struct cm_id *peer = peer_of(id);
    if (id->talk == TIMEWAIT) {
        become(id, ENDED);
        if (id->stage == DISCONNECT) cm_post(id, EVENT_TIMEWAIT_EXIT, 0);
    } else if (id->tries++ == RETRIES) {
        if (id->talk == DREQ_SENT) return report_disconnect(id, TIMEWAIT, -ETIMEDOUT);
        become(id, ENDED);
        cm_post(id, EVENT_UNREACHABLE, -ETIMEDOUT);
    } else if (peer && (peer->talk == REQ_RECEIVED || peer->talk == REP_RECEIVED)) {
        cm_wait_ms(id, to_ms(SERVICE_TIME) + to_ms(cm_ack_timeout(id)));
    } else {
        await_answer(id);
        if (id->talk == REQ_SENT && !peer) send_req(id);
        else if (id->talk == DREQ_SENT && (!peer || peer->talk == TIMEWAIT)) report_disconnect(id, TIMEWAIT, 0);
    }
}
