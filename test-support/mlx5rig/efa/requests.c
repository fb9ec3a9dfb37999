/* An EFA's send queue. The device fetches WQEs in order, and then carries them out in any. */
#include "efa.h"
#include <stdlib.h>

enum { FOR_EVER = 7, ONE_HELD_IN = 16, HOLD_NS = 100000, RESEND_NS = 50000000, RECEIVER_DELAY_NS = 200000, GIVE_UP_NS = 2000000000 };

struct request {
    struct efa_wqe wqe;
    uint64_t not_before, give_up_at;
    uint8_t refusals;
};

/* The requests that are fetched and not complete. While the wire is booked for one, that is the first. */
struct requests { uint32_t count; struct request all[]; };

bool efa_prepare(struct object *o)
{
    return (o->qp.requests = calloc(1, sizeof(struct requests) + o->qp.blocks * sizeof(struct request)));
}

void efa_abandon(struct object *o)
{
    o->qp.requests->count = 0;
    if (o->qp.record) *(uint32_t *)o->qp.record = 0;
    if (o->qp.rq.record) *(uint32_t *)o->qp.rq.record = 0;
}

static uint16_t produced(const struct qp *qp) { return qp->record ? __atomic_load_n((uint32_t *)qp->record, __ATOMIC_ACQUIRE) : 0; }

/* Some requests are held back, so that those of a later doorbell overtake them too. */
static void fetch(struct object *o)
{
    struct qp *qp = &o->qp;
    for (uint16_t upto = produced(qp); qp->consumed != upto; qp->consumed++) {
        if (qp->requests->count == qp->blocks) return complain("QP %u: the doorbell is ahead of its ring of %u", qp->number, qp->blocks);
        bool held = settings.move && settings.thread && !efa_random(ONE_HELD_IN);
        qp->requests->all[qp->requests->count++] =
            (struct request){((const struct efa_wqe *)qp->ring)[qp->consumed & (qp->blocks - 1)], held ? now_ns() + HOLD_NS : 0};
    }
}

static void complete(const struct object *o, const struct efa_wqe *wqe, int status)
{
    efa_complete(o, (struct efa_cqe){.id = wqe->id, .status = status, .queue = EFA_OF_SEND_QUEUE, .operation = wqe->operation});
}

void efa_flush(struct object *o)
{
    fetch(o);
    while (o->qp.requests->count) complete(o, &o->qp.requests->all[--o->qp.requests->count].wqe, EFA_FLUSHED);
    efa_flush_receives(o);
    efa_publish();
}

static int retry_unanswered(const struct object *o, struct request *r)
{
    struct ah *ah = &table[r->wqe.handle].ah;
    r->give_up_at = r->give_up_at ?: now_ns() + GIVE_UP_NS;
    r->not_before = now_ns() + RESEND_NS;
    if (now_ns() < r->give_up_at) return NO_ANSWER;
    if (!ah->given_up) {
        sysfs_add(&ports[o->port], "unresponsive_remote_events", 1);
        sysfs_add(&ports[o->port], "retrans_timeout_events", GIVE_UP_NS / RESEND_NS);
    }
    ah->given_up = true;
    return ah->has_answered ? EFA_WENT_SILENT : EFA_NEVER_ANSWERED;
}

/* Returns a status, or a negative outcome if the request stays. */
static int attempt(struct object *o, struct request *r)
{
    if (r->not_before && now_ns() < r->not_before) return NO_ANSWER;
    int outcome = efa_deliver(o, &r->wqe);
    if (outcome != ON_THE_WIRE) o->qp.flow.due_at = 0;
    if (outcome == NO_ANSWER) return retry_unanswered(o, r);
    if (outcome != NO_RECEIVE) return outcome;
    r->not_before = now_ns() + RECEIVER_DELAY_NS;
    return o->qp.attr.rnr_retry == FOR_EVER || r->refusals++ < o->qp.attr.rnr_retry ? NO_RECEIVE : EFA_NO_RECEIVE;
}

static void swap(struct request *one, struct request *other)
{
    struct request kept = *one;
    *one = *other, *other = kept;
}

/* Tries each request once. A fault of the program's own stops the queue pair, and a peer's does not. */
static unsigned carry_out(struct object *o)
{
    struct requests *requests = o->qp.requests;
    unsigned finished = 0;
    for (uint32_t untried = requests->count; untried && o->qp.attr.qp_state == IBV_QPS_RTS; untried--) {
        struct request *r = &requests->all[o->qp.flow.due_at ? 0 : efa_random(untried)];
        int status = attempt(o, r);
        if (status == ON_THE_WIRE) return swap(r, requests->all), finished;
        if (status >= 0) complete(o, &r->wqe, status), finished++;
        if (status >= EFA_MALFORMED && status <= EFA_TOO_LONG) qp_fail(o);
        swap(r, &requests->all[untried - 1]);
        if (status >= 0) requests->all[untried - 1] = requests->all[--requests->count];
    }
    return finished;
}

unsigned efa_serve(struct object *o)
{
    const struct qp *qp = &o->qp;
    bool notifies = o->kind == CQ && o->cq.armed && o->cq.produced != o->cq.armed_at;
    bool flushes = o->kind == QP && qp->attr.qp_state == IBV_QPS_ERR && !ports[o->port].device.flushes_late;
    bool sends = o->kind == QP && qp->attr.qp_state == IBV_QPS_RTS && (qp->requests->count || produced(qp) != qp->consumed);
    if (!notifies && !flushes && !sends) return 0;
    unsigned finished = 0;
    table_lock();
    if (notifies) events_raise(o);
    if (flushes) efa_flush(o);
    if (sends) fetch(o), finished = carry_out(o), efa_publish();
    table_unlock();
    return finished;
}
