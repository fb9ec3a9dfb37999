/* An EFA's completion queues. The completions of one pass are gathered, and then written in an order that the seed decides. */
#include "efa.h"

enum { GATHERED = 256, PHASE_BYTE = 3 };

/* Guarded by the table's lock. */
static struct { uint32_t cq, sub_queue; struct efa_cqe cqe; } gathered[GATHERED];
static uint32_t gathered_count;

uint32_t efa_random(uint32_t below)
{
    static uint64_t count;
    uint64_t mixed = (++count + ((uint64_t)settings.seed << 40)) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 31) * 0xd6e8feb86659fd93;
    return (mixed >> 32) * below >> 32;
}

/* The doorbell holds how many entries have been polled, in 16 bits. The device tells nobody of an overrun. */
static bool has_room(struct object *o)
{
    struct cq *cq = &o->cq;
    if (cq->entries > UINT16_MAX || (uint16_t)(cq->produced - cq->consumed) < cq->entries) return true;
    if (!load(o->pid, &cq->consumed, cq->record, 4)) return false;
    if ((uint16_t)(cq->produced - cq->consumed) < cq->entries) return true;
    if (!cq->overrun) complain("CQ %#x of %u entries is overrun", handle_of(o), cq->entries);
    cq->overrun = true;
    return false;
}

static void store(pid_t pid, uint64_t to, const void *from, size_t size)
{
    __atomic_thread_fence(__ATOMIC_RELEASE);
    if (pid == self) memcpy((void *)to, from, size);
    else poke(pid, to, from, size);
}

/* The byte with the phase goes last. */
static void write_entry(struct object *o, uint32_t sub_queue, struct efa_cqe cqe)
{
    struct cq *cq = &o->cq;
    if (!has_room(o)) return;
    uint32_t index = cq->in_sub_queue[sub_queue]++;
    uint64_t slot = cq->ring + ((uint64_t)sub_queue * cq->entries + (index & (cq->entries - 1))) * cq->stride;
    cqe.phase = !!(index & cq->entries);
    store(o->pid, slot, &cqe, cq->stride);
    cqe.phase ^= 1;
    store(o->pid, slot + PHASE_BYTE, (char *)&cqe + PHASE_BYTE, 1);
    __atomic_add_fetch(&cq->produced, 1, __ATOMIC_SEQ_CST);
}

void efa_publish(void)
{
    while (gathered_count) {
        uint32_t at = efa_random(gathered_count);
        write_entry(&table[gathered[at].cq], gathered[at].sub_queue, gathered[at].cqe);
        gathered[at] = gathered[--gathered_count];
    }
}

void efa_complete(const struct object *o, struct efa_cqe cqe)
{
    if (gathered_count == GATHERED) efa_publish();
    cqe.number = o->qp.number;
    gathered[gathered_count].cq = cqe.queue == EFA_OF_SEND_QUEUE ? o->qp.send_cq : o->qp.recv_cq;
    gathered[gathered_count].sub_queue = efa_sub_queue(o, cqe.queue);
    gathered[gathered_count++].cqe = cqe;
}

/* Only a later completion raises the event. */
void efa_arm(uint32_t handle)
{
    struct cq *cq = &table[handle].cq;
    if (__atomic_load_n(&cq->armed, __ATOMIC_SEQ_CST)) return;
    cq->armed_at = __atomic_load_n(&cq->produced, __ATOMIC_SEQ_CST);
    __atomic_store_n(&cq->armed, ARMED, __ATOMIC_SEQ_CST);
}
