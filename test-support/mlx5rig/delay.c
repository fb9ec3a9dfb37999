/* MLX5RIG_RTT_NS. A request waits in its ring for half a round trip before it is carried out, and its reply waits here for
 * the other half. Only the queue pair's own process uses this state. */
#include "rig.h"
#include <stdlib.h>

/* What a read or an atomic has fetched, and where it goes. */
struct payload {
    struct message message;
    struct payload *next; /* in the list of spare ones */
    uint32_t capacity;
    char bytes[];
};

struct reply {
    uint64_t due_at;
    struct receipt receipt;
    struct payload *payload;
};

struct delay {
    uint64_t now, fenced_until;
    uint64_t *seen_at;       /* for each block of the send ring */
    struct payload *fetched; /* by the request that is being carried out */
    struct payload *spare;   /* Fresh memory would cost a large read more in page faults than in copying. */
    uint32_t first, count;   /* of the replies, whose ring is as long as the send ring */
    uint16_t seen;
    bool failing;            /* An error is on its way back, so no later request is carried out. */
    struct reply replies[];
};

static struct delay *delays[SLOTS];

static void *allocate(size_t size) { return malloc(size) ?: (complain("no memory for the wire's delay"), abort(), NULL); }
static uint64_t outward_ns(void) { return settings.rtt_ns / 2; }
static bool is_local(uint8_t opcode) { return opcode == MLX5_OPCODE_UMR || opcode == MLX5_OPCODE_NOP; }

void delay_notice(struct object *o, uint16_t produced)
{
    const struct qp *qp = &o->qp;
    struct delay *d = delays[handle_of(o)];
    if (!d) {
        d = delays[handle_of(o)] = allocate(sizeof *d + qp->blocks * sizeof *d->replies);
        *d = (struct delay){.seen_at = allocate(qp->blocks * sizeof *d->seen_at), .seen = qp->consumed};
    }
    d->now = now_ns();
    for (; d->seen != produced; d->seen++) d->seen_at[d->seen & (qp->blocks - 1)] = d->now;
}

/* Whether the next request has got to its responder. A fenced one sets out only when the reads before it are back. */
bool delay_has_arrived(const struct object *o, uint8_t opcode, bool fenced)
{
    const struct qp *qp = &o->qp;
    const struct delay *d = delays[handle_of(o)];
    if (d->failing || d->count == qp->blocks) return false;
    if (qp->attr.qp_state == IBV_QPS_ERR) return true;
    uint64_t seen_at = d->seen_at[qp->consumed & (qp->blocks - 1)];
    uint64_t left_at = fenced && d->fenced_until > seen_at ? d->fenced_until : seen_at;
    if (fenced && d->count && d->replies[d->first].due_at <= d->fenced_until) return false;
    return d->now >= left_at + (is_local(opcode) ? 0 : outward_ns());
}

static void recycle(struct delay *d, struct payload *payload)
{
    if (payload) payload->next = d->spare, d->spare = payload;
}

/* Points a read or an atomic at a buffer that holds its data until the reply is due. */
void delay_divert(struct message *m)
{
    struct delay *d = delays[handle_of(m->from)];
    recycle(d, d->fetched);
    d->fetched = d->spare;
    if (d->spare) d->spare = d->spare->next;
    if (!d->fetched || d->fetched->capacity < m->length) {
        free(d->fetched);
        d->fetched = allocate(sizeof *d->fetched + m->length);
        d->fetched->capacity = m->length;
    }
    d->fetched->message = *m;
    m->pieces[0] = (struct piece){(uint64_t)d->fetched->bytes, m->length};
    m->count = 1;
}

void delay_reply(struct object *o, const struct receipt *receipt, bool fetches)
{
    struct delay *d = delays[handle_of(o)];
    uint64_t due_at = d->now + (is_local(receipt->opcode) ? 0 : settings.rtt_ns - outward_ns());
    d->replies[(d->first + d->count++) & (o->qp.blocks - 1)] = (struct reply){due_at, *receipt, d->fetched};
    d->fetched = NULL;
    if (fetches) d->fenced_until = due_at;
    if (receipt->outcome != DONE && o->qp.attr.qp_state != IBV_QPS_ERR) d->failing = true;
}

bool delay_has_replies(const struct object *o) { return delays[handle_of(o)] && delays[handle_of(o)]->count; }

/* A region may have been deregistered while the data was on its way. */
static int land(const struct object *o, const struct payload *payload)
{
    const struct message *m = &payload->message;
    for (const struct piece *p = m->pieces; p < m->pieces + m->count; p++) {
        const struct mr *mr = &table[(p->key >> 8) % SLOTS].mr;
        if (p->address < DUMP_FILL_ADDRESS &&
            key_translate(o, p->key, p->address - mr->start + mr->iova, p->length, IBV_ACCESS_LOCAL_WRITE) != p->address)
            return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
    }
    return message_copy(m, 0, self, (uint64_t)payload->bytes, m->length, true) ? DONE : MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
}

/* Completes, in order, the requests whose replies are due. A queue pair that has failed flushes them without waiting. */
void delay_deliver(struct object *o)
{
    struct delay *d = delays[handle_of(o)];
    for (uint64_t now = now_ns(); d->count; d->count--, d->first = (d->first + 1) & (o->qp.blocks - 1)) {
        struct reply *reply = &d->replies[d->first];
        int *outcome = &reply->receipt.outcome;
        bool failed = o->qp.attr.qp_state == IBV_QPS_ERR;
        if (!failed && now < reply->due_at) return;
        if (*outcome == DONE) *outcome = failed ? MLX5_CQE_SYNDROME_WR_FLUSH_ERR : reply->payload ? land(o, reply->payload) : DONE;
        recycle(d, reply->payload);
        send_complete(o, &reply->receipt);
    }
    d->failing = false;
}

void delay_forget(const struct object *o)
{
    struct delay *d = delays[handle_of(o)];
    if (!d) return;
    for (uint32_t i = 0; i < d->count; i++) free(d->replies[(d->first + i) & (o->qp.blocks - 1)].payload);
    free(d->fetched);
    for (struct payload *next; d->spare; d->spare = next) next = d->spare->next, free(d->spare);
    free(d->seen_at);
    free(d);
    delays[handle_of(o)] = NULL;
}
