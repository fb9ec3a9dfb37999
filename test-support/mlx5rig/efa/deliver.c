/* Checks one request of an EFA, and carries it out at its target. The sender's thread does that, even in another process. */
#include "efa.h"

static int add_range(struct message *m, const struct efa_range *range, uint32_t access)
{
    uint64_t address = key_translate(m->from, range->key & EFA_KEY_BITS, range->address, range->length, access);
    m->pieces[m->count++] = (struct piece){address, range->length};
    m->length += range->length;
    return address ? EFA_OK : EFA_BAD_LOCAL_KEY;
}

static int parse(struct message *m, const struct efa_wqe *wqe)
{
    const struct device *d = &ports[m->from->port].device;
    bool sends = wqe->operation == EFA_SEND;
    if (!wqe->is_header || !wqe->first || !wqe->last || !wqe->signaled || wqe->extended ||
        (sends ? wqe->count > (wqe->is_inline ? EFA_INLINE_BYTES : EFA_SEND_ELEMENTS) : wqe->is_inline || wqe->count != 1))
        return complain("QP %u: request %u is malformed", m->from->qp.number, wqe->id), EFA_MALFORMED;
    if (!sends) {
        if (!(d->rdma & (wqe->operation == EFA_READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE))) return EFA_UNSUPPORTED;
        if (wqe->local.length > EFA_RDMA_BYTES) return EFA_TOO_LONG;
        return add_range(m, &wqe->local, wqe->operation == EFA_READ ? IBV_ACCESS_LOCAL_WRITE : 0);
    }
    if (wqe->is_inline) m->pieces[m->count++] = (struct piece){(uint64_t)wqe->bytes, m->length = wqe->count};
    for (int i = 0; !wqe->is_inline && i < wqe->count; i++)
        if (add_range(m, &wqe->ranges[i], 0)) return EFA_BAD_LOCAL_KEY;
    return m->length > card_of(d)->max_message ? EFA_TOO_LONG : EFA_OK;
}

/* Takes the next posted receive. Returns how many ranges it has, or 0 if there is none, or -1 if its process has gone. */
static int take(struct object *o, struct efa_receive ranges[EFA_RECEIVE_ELEMENTS])
{
    struct rq *rq = &o->qp.rq;
    uint32_t doorbell;
    int count = 0;
    if (!rq->record) return 0;
    if (!load(o->pid, &doorbell, rq->record, 4)) return -1;
    while (rq->consumed != (uint16_t)doorbell && count < EFA_RECEIVE_ELEMENTS && !(count && ranges[count - 1].last))
        if (!load(o->pid, &ranges[count++], rq->ring + (rq->consumed++ & (rq->entries - 1)) * sizeof *ranges, sizeof *ranges)) return -1;
    return count;
}

void efa_flush_receives(struct object *o)
{
    struct efa_receive ranges[EFA_RECEIVE_ELEMENTS];
    while (take(o, ranges) > 0) efa_complete(o, (struct efa_cqe){.id = ranges[0].id, .status = EFA_FLUSHED, .queue = EFA_OF_RECEIVE_QUEUE});
}

/* Returns the receiver's status. */
static int scatter(const struct object *to, const struct message *m, const struct efa_receive *ranges, int count)
{
    uint32_t done = 0;
    for (const struct efa_receive *range = ranges; range < ranges + count && done < m->length; range++) {
        uint32_t length = m->length - done < range->length ? m->length - done : range->length;
        uint64_t address = key_translate(to, range->key, range->address, length, IBV_ACCESS_LOCAL_WRITE);
        if (!address || (settings.move && !message_copy(m, done, to->pid, address, length, false))) return EFA_BAD_LOCAL_KEY;
        done += length;
    }
    return done < m->length ? EFA_TOO_LONG : EFA_OK;
}

/* Tells the target of a send, or of a write with immediate data. */
static int announce(struct object *to, const struct message *m, const struct efa_wqe *wqe)
{
    const struct object *back = efa_find_handle(to->pd, m->from->port);
    struct efa_receive ranges[EFA_RECEIVE_ELEMENTS] = {};
    bool unsolicited = wqe->operation == EFA_WRITE && to->qp.unsolicited;
    int count = unsolicited ? 1 : take(to, ranges);
    if (count <= 0) return count ? EFA_NO_SUCH_QP : NO_RECEIVE;
    int status = wqe->operation == EFA_SEND ? scatter(to, m, ranges, count) : EFA_OK;
    efa_complete(to, (struct efa_cqe){.id = ranges[0].id, .status = status, .queue = EFA_OF_RECEIVE_QUEUE, .operation = wqe->operation,
                                      .has_immediate = wqe->has_immediate, .immediate = wqe->immediate, .unsolicited = unsolicited,
                                      .length = m->length, .length_high = m->length >> 16, .sender = m->from->qp.number,
                                      .handle = back ? handle_of(back) : EFA_NO_HANDLE});
    return status == EFA_OK ? EFA_OK : status == EFA_TOO_LONG ? EFA_RECEIVE_TOO_SHORT : EFA_PEER_FAILED;
}

/* The last packet lands first, so a message's last byte says nothing of the others. */
static int access_remote(const struct object *to, const struct message *m, const struct efa_wqe *wqe)
{
    bool reads = wqe->operation == EFA_READ;
    if (!efa_find_handle(to->pd, m->from->port)) return EFA_UNKNOWN_TO_PEER;
    if (wqe->has_immediate && to->qp.unsolicited != m->from->qp.unsolicited) return EFA_FEATURES_DIFFER;
    uint64_t address = key_translate(to, wqe->remote.key, wqe->remote.address, m->length, reads ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE);
    if (!address) return EFA_BAD_REMOTE_KEY;
    if (!settings.move || wire_skips_payload(&m->from->qp.flow)) return EFA_OK;
    uint32_t packet = card_of(&ports[to->port].device)->max_message, last = m->length > packet ? m->length - packet : 0;
    bool moved = message_copy(m, last, to->pid, address + last, m->length - last, reads) && message_copy(m, 0, to->pid, address, last, reads);
    return moved ? EFA_OK : EFA_NO_SUCH_QP;
}

static bool listens(const struct object *o) { return o && (o->qp.attr.qp_state == IBV_QPS_RTR || o->qp.attr.qp_state == IBV_QPS_RTS); }

/* Returns the sender's status, or a negative outcome. A request whose address handle has been destroyed is flushed. */
int efa_deliver(struct object *o, const struct efa_wqe *wqe)
{
    struct message m;
    m.from = o, m.count = m.length = 0;
    struct object *handle = &table[wqe->handle];
    int status = parse(&m, wqe);
    if (status) return status;
    if (handle->kind != AH || handle->pd != o->pd) return handle->kind == AH ? EFA_BAD_HANDLE : EFA_FLUSHED;
    if (!wire_joins_ports(o->port, handle->ah.to)) return NO_ANSWER;
    handle->ah.has_answered = true, handle->ah.given_up = false;
    struct object *to = efa_find_qp(handle->ah.to, wqe->number);
    if (!listens(to) || to->qp.attr.qkey != wqe->queue_key) return EFA_NO_SUCH_QP;
    if (host.described && !wire_carried(o, to, m.length, wqe->operation == EFA_READ)) return ON_THE_WIRE;
    if (wqe->operation != EFA_SEND) status = access_remote(to, &m, wqe);
    if (!status && (wqe->operation == EFA_SEND || wqe->has_immediate)) status = announce(to, &m, wqe);
    if (status >= 0 && settings.move) log_count(&m, true), o->qp.sent.inlined += wqe->is_inline, o->qp.sent.to_itself = to == o;
    return status;
}
