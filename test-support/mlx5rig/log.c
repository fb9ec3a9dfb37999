/* Counts what each queue pair sends, and appends that to MLX5RIG_LOG when the queue pair goes. */
#include "rig.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Inline data is the only kind that lies in the send ring. */
void log_count(const struct message *m, bool signaled)
{
    struct qp *qp = &m->from->qp;
    qp->sent.requests++;
    qp->sent.signaled += signaled;
    qp->sent.inlined += m->count && m->pieces[0].address - qp->ring < qp->blocks * 64;
    qp->sent.bytes += m->length;
}

/* The line fits the stream's buffer, so it is one write and processes may share the file. */
void log_queue_pair(const struct object *o)
{
    const struct qp *qp = &o->qp;
    const char *path = getenv("MLX5RIG_LOG");
    if (!path || !*path) return;
    FILE *file = fopen(path, "ae");
    if (!file) return complain("cannot append to %s", path);
    fprintf(file, "destroy_qp number=%u loopback=%d requests=%lu signaled=%lu inline=%lu bytes=%lu blocks=%u doorbell_page=%u"
                  " ece=%u flow_label=%u hop_limit=%u dlid=%u\n",
            handle_of(o), qp->attr.dest_qp_num == handle_of(o) || qp->sent.to_itself, qp->sent.requests, qp->sent.signaled,
            qp->sent.inlined, qp->sent.bytes, qp->blocks, qp->uar, qp->ece, qp->attr.dest.flow_label,
            qp->attr.dest.hop_limit, qp->attr.dest.dlid);
    fclose(file);
}

/* The kernel destroys the queue pairs that a process still has when it exits. */
__attribute__((destructor)) static void log_at_exit(void)
{
    if (!table || !getenv("MLX5RIG_LOG")) return;
    pid_t exiting = getpid();
    for (const struct object *o = table; o < table + SLOTS; o++)
        if (o->kind == QP && o->pid == exiting) log_queue_pair(o);
}
