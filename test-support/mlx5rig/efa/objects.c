/* The commands that an EFA answers in its own way, and the memory that its provider maps. Each command returns 0 or an errno. */
#include "efa.h"
#include <rdma/efa-abi.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#define M(name) IBV_QP_##name

/* What an offset in the device file stands for. A doorbell is not at the start of its page. */
enum area { COMPLETION_RING, COMPLETION_DOORBELL, SEND_RING, SEND_DOORBELL, RECEIVE_RING, RECEIVE_DOORBELL, AREAS };
enum { PAGE = 4096, DOORBELL_OFFSET = 0x140, WITH_UNSOLICITED_WRITES = 1, FOR_EVER = 7 };

/* Debian 12's kernel headers end this command before its flags. */
struct create_qp { uint32_t mask, receive_bytes, send_bytes, type; uint16_t flags; };

static uint64_t offset_of(const struct object *o, enum area area) { return ((uint64_t)handle_of(o) * AREAS + area) * PAGE; }
static uint64_t whole_pages(uint64_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

static uint64_t *address_of(struct object *o, enum area area)
{
    return (uint64_t *[AREAS]){&o->cq.ring, &o->cq.record, &o->qp.ring, &o->qp.record, &o->qp.rq.ring, &o->qp.rq.record}[area];
}

static uint64_t length_of(const struct object *o, enum area area)
{
    return whole_pages(area == COMPLETION_RING ? (uint64_t)o->cq.entries * o->cq.stride * EFA_SUB_QUEUES
                       : area == SEND_RING     ? o->qp.blocks * sizeof(struct efa_wqe)
                       : area == RECEIVE_RING  ? o->qp.rq.entries * sizeof(struct efa_receive) : 1);
}

/* The device keeps a mapping of its own, since older providers unmap a queue before they destroy it. */
void *efa_map(int context, size_t length, off_t offset)
{
    enum area area = offset / PAGE % AREAS;
    struct object *o = table_find(area < SEND_RING ? CQ : QP, offset / PAGE / AREAS, context);
    if (!o || length != length_of(o, area) || *address_of(o, area)) return errno = EINVAL, MAP_FAILED;
    char *memory = NEXT(mmap)(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return memory;
    *address_of(o, area) = (uint64_t)memory + area % 2 * DOORBELL_OFFSET;
    return mremap(memory, 0, length, MREMAP_MAYMOVE);
}

void efa_forget(struct object *o)
{
    for (enum area area = 0; area < AREAS; area++)
        if (o->kind == (area < SEND_RING ? CQ : QP) && *address_of(o, area)) munmap((void *)(*address_of(o, area) / PAGE * PAGE), length_of(o, area));
    if (o->kind == QP) free(o->qp.requests);
}

static int create_cq(struct command *c, const struct ib_uverbs_ex_create_cq *in)
{
    const struct efa_ibv_create_cq *driver = c->driver_in;
    if (in->comp_vector >= COMPLETION_VECTORS || !in->cqe || in->cqe > (uint32_t)card_of(c->device)->max_completions ||
        driver->num_sub_cqs != EFA_SUB_QUEUES || (driver->cq_entry_size != 16 && driver->cq_entry_size != 32))
        return EINVAL;
    struct object *o = ADD(CQ);
    o->user_handle = in->user_handle;
    o->cq = (struct cq){.entries = in->cqe, .stride = driver->cq_entry_size, .channel = in->comp_channel};
    *(struct ib_uverbs_ex_create_cq_resp *)c->out = (struct ib_uverbs_ex_create_cq_resp){
        .base = {handle_of(o), in->cqe}, .response_length = sizeof(struct ib_uverbs_ex_create_cq_resp)};
    *(struct efa_ibv_create_cq_resp *)c->driver_out = (struct efa_ibv_create_cq_resp){
        .comp_mask = EFA_CREATE_CQ_RESP_DB_OFF, .cq_idx = handle_of(o), .q_mmap_key = offset_of(o, COMPLETION_RING),
        .q_mmap_size = length_of(o, COMPLETION_RING),
        .db_mmap_key = offset_of(o, COMPLETION_DOORBELL), .db_off = DOORBELL_OFFSET};
    nic_watch(o);
    return 0;
}

struct object *efa_find_qp(uint32_t port, uint32_t number)
{
    struct object *o = &table[ports[port].queue_pairs[number % EFA_QUEUE_PAIRS]];
    return o->kind == QP && o->port == port && o->qp.number == number ? o : NULL;
}

/* Each device gives out its lowest free number, from 0. So a new queue pair soon has that of a destroyed one. */
static uint32_t free_number(uint32_t port)
{
    uint32_t number = 0;
    for (const struct object *o; number < EFA_QUEUE_PAIRS && (o = efa_find_qp(port, number)) && !(kill(o->pid, 0) && errno == ESRCH);) number++;
    return number;
}

static int create_qp(struct command *c, const struct ib_uverbs_ex_create_qp *in)
{
    const struct create_qp *driver = c->driver_in;
    if (in->qp_type != IBV_QPT_DRIVER || in->is_srq) return EOPNOTSUPP;
    if (in->max_inline_data > EFA_INLINE_BYTES) return EINVAL;
    uint32_t number = free_number(uverbs_port(c->context));
    if (number == EFA_QUEUE_PAIRS) return ENOMEM;
    struct object *pd = FIND(PD, in->pd_handle), *send_cq = FIND(CQ, in->send_cq_handle), *recv_cq = FIND(CQ, in->recv_cq_handle), *o = ADD(QP);
    o->qp = (struct qp){.type = IBV_QPT_DRIVER, .number = number, .blocks = driver->send_bytes / sizeof(struct efa_wqe),
                        .rq.entries = driver->receive_bytes / sizeof(struct efa_receive), .attr.rnr_retry = FOR_EVER,
                        .send_cq = in->send_cq_handle, .recv_cq = in->recv_cq_handle, .unsolicited = driver->flags & WITH_UNSOLICITED_WRITES};
    if (!efa_prepare(o)) return o->kind = FREE, ENOMEM;
    ports[o->port].queue_pairs[number] = handle_of(o);
    table_join(o, pd);
    send_cq->users++;
    recv_cq->users++;
    *(struct ib_uverbs_ex_create_qp_resp *)c->out = (struct ib_uverbs_ex_create_qp_resp){
        .base = {handle_of(o), number, in->max_send_wr, in->max_recv_wr, in->max_send_sge, in->max_recv_sge, in->max_inline_data},
        .response_length = sizeof(struct ib_uverbs_ex_create_qp_resp)};
    *(struct efa_ibv_create_qp_resp *)c->driver_out = (struct efa_ibv_create_qp_resp){
        .rq_db_offset = DOORBELL_OFFSET, .sq_db_offset = DOORBELL_OFFSET, .rq_mmap_key = offset_of(o, RECEIVE_RING),
        .rq_mmap_size = length_of(o, RECEIVE_RING), .rq_db_mmap_key = offset_of(o, RECEIVE_DOORBELL),
        .sq_db_mmap_key = offset_of(o, SEND_DOORBELL), .llq_desc_mmap_key = offset_of(o, SEND_RING),
        .send_sub_cq_idx = efa_sub_queue(o, EFA_OF_SEND_QUEUE), .recv_sub_cq_idx = efa_sub_queue(o, EFA_OF_RECEIVE_QUEUE)};
    nic_watch(o);
    return 0;
}

static int modify_qp(struct command *c)
{
    const struct ib_uverbs_modify_qp *in = c->in;
    if (in->attr_mask & ~(M(STATE) | M(CUR_STATE) | M(PKEY_INDEX) | M(PORT) | M(QKEY) | M(SQ_PSN) | M(RNR_RETRY))) return EOPNOTSUPP;
    if ((in->attr_mask & M(PKEY_INDEX) && in->pkey_index) || (in->attr_mask & M(RNR_RETRY) && !c->device->rdma)) return EOPNOTSUPP;
    int error = qp_modify(c);
    if (!error && in->attr_mask & M(STATE) && in->qp_state == IBV_QPS_RESET) efa_abandon(&table[in->qp_handle]);
    return error;
}

static int query_qp(struct command *c)
{
    uint32_t known = M(STATE) | M(PKEY_INDEX) | M(PORT) | M(QKEY) | M(SQ_PSN) | M(CAP) | M(RNR_RETRY);
    return ((const struct ib_uverbs_query_qp *)c->in)->attr_mask & ~known ? EOPNOTSUPP : qp_query(c);
}

/* The firmware refuses an address that is no EFA's, or is in another availability zone. It sends no packet to find out. */
static int create_ah(struct command *c)
{
    const struct ib_uverbs_create_ah *in = c->in;
    const struct port *to = ports;
    while (to < ports + MAX_PORTS && to->device.guid && !(is_efa(&to->device) && port_has_gid(&to->device, in->attr.grh.dgid))) to++;
    if (to == ports + MAX_PORTS || !to->device.guid || to->device.fabric != c->device->fabric) return EINVAL;
    struct object *pd = FIND(PD, in->pd_handle), *o = ADD(AH);
    if (handle_of(o) == EFA_NO_HANDLE) o->kind = FREE, o = ADD(AH);
    table_join(o, pd);
    o->ah = (struct ah){.to = to - ports, .next = pd->ah.next};
    pd->ah.next = handle_of(o);
    ((struct ib_uverbs_create_ah_resp *)c->out)->ah_handle = handle_of(o);
    ((struct efa_ibv_create_ah_resp *)c->driver_out)->efa_address_handle = handle_of(o);
    return 0;
}

const struct object *efa_find_handle(uint32_t pd, uint32_t port)
{
    for (uint32_t at = table[pd].ah.next; at; at = table[at].ah.next)
        if (table[at].ah.to == port) return &table[at];
    return NULL;
}

void efa_destroy(struct object *o)
{
    if (o->kind == QP && o->qp.attr.qp_state != IBV_QPS_RESET) efa_flush(o);
    if (o->kind != AH) return;
    struct object *before = &table[o->pd];
    while (before->ah.next != handle_of(o)) before = &table[before->ah.next];
    before->ah.next = o->ah.next;
}

int efa_command(uint32_t number, struct command *c, const void *body)
{
    switch (number & IB_USER_VERBS_CMD_COMMAND_MASK) {
    case IB_USER_VERBS_CMD_QUERY_DEVICE: return efa_query_device(c, number & IB_USER_VERBS_CMD_FLAG_EXTENDED);
    case IB_USER_VERBS_CMD_QUERY_PORT: return efa_query_port(c);
    case IB_USER_VERBS_CMD_CREATE_CQ: return create_cq(c, body);
    case IB_USER_VERBS_CMD_CREATE_QP: return create_qp(c, body);
    case IB_USER_VERBS_CMD_CREATE_AH: return create_ah(c);
    case IB_USER_VERBS_CMD_MODIFY_QP: return modify_qp(c);
    case IB_USER_VERBS_CMD_QUERY_QP: return query_qp(c);
    default: return AS_USUAL;
    }
}
