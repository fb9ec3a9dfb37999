/* Writes that have completed, though the responder's memory does not have them yet. The end of a queue pair's latest
 * write waits in the shared table, so that any process can make it land. The caller holds the table's lock. */
#include "rig.h"

static void land(struct late_write *write)
{
    poke(write->pid, write->address, write->bytes, write->length);
    write->pid = 0;
    late_writes->count--;
}

#define LAND_WHERE(condition) \
    for (struct late_write *write = late_writes->all; late_writes->count && write < late_writes->all + MAX_LATE; write++) \
        if (write->pid && (condition)) land(write)

void late_land_for(const struct object *responder) { LAND_WHERE(write->qp == handle_of(responder)); }
void late_land_in(pid_t pid) { LAND_WHERE(write->pid == pid); }

void late_land_due(void)
{
    uint64_t now = now_ns();
    LAND_WHERE(write->due_at <= now);
}

/* Carries out a write, but for its last bytes. Returns false if the responder has gone. */
bool late_write(const struct message *m, const struct object *responder, uint64_t address)
{
    struct late_write *write = late_writes->all;
    while (write < late_writes->all + MAX_LATE && write->pid) write++;
    bool holds = write < late_writes->all + MAX_LATE && address < DUMP_FILL_ADDRESS;
    uint32_t held = !holds ? 0 : m->length < LATE_BYTES ? m->length : LATE_BYTES, early = m->length - held;
    if (!message_copy(m, 0, responder->pid, address, early, false)) return false;
    if (!held) return true;
    if (!peek(responder->pid, write->bytes, address + early, 1) || !message_copy(m, early, self, (uint64_t)write->bytes, held, false))
        return false;
    write->address = address + early, write->length = held, write->qp = handle_of(responder);
    write->due_at = now_ns() + 1000ull * responder->qp.late_us;
    write->pid = responder->pid;
    late_writes->count++;
    return true;
}
