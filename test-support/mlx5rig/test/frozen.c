/* Tests the rig: a busy sender that is stopped at random moments holds up no other process, and is none the worse. */
#include "loopback.h"
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOPS = 100, BYTES = 16384, BURST = 16 };
static struct { char source[BYTES], target[BYTES]; } memory;
static struct ibv_cq *cq;
static struct ibv_mr *mr;

static void open_device(void)
{
    struct ibv_pd *pd = ibv_alloc_pd(ibv_open_device(ibv_get_device_list(NULL)[0]));
    NEED(mr = ibv_reg_mr(pd, &memory, sizeof memory, ACCESS));
    NEED(cq = ibv_create_cq(pd->context, DEPTH, NULL, NULL, 0));
}

/* The commands take the table's lock on this thread, and the writes take it on the NIC's. */
static void connect_and_move(char value)
{
    struct ibv_qp *qp = open_loopback(mr->pd, cq);
    struct ibv_wc done;
    memset(memory.source, value, BYTES);
    for (int i = 0; i < BURST; i++)
        post(qp, i, IBV_WR_RDMA_WRITE, 0, (struct ibv_sge){(uintptr_t)memory.source, BYTES, mr->lkey}, memory.target, mr->rkey);
    for (uint64_t i = 0; i < BURST; i++) {
        while (!ibv_poll_cq(cq, 1, &done)) usleep(1);
        NEED(done.status == IBV_WC_SUCCESS && done.wr_id == i);
    }
    NEED(!memcmp(memory.source, memory.target, BYTES) && !ibv_destroy_qp(qp));
}

int main(void)
{
    volatile unsigned *rounds = mmap(NULL, sizeof *rounds, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int status;
    pid_t sender = fork();
    NEED(sender >= 0);
    if (!sender) prctl(PR_SET_PDEATHSIG, SIGKILL);
    open_device();
    while (!sender) connect_and_move(++*rounds);

    for (int stop = 0; stop < STOPS; stop++) {
        alarm(20);
        for (unsigned before = *rounds; *rounds < before + 2; usleep(100)) NEED(!waitpid(sender, &status, WNOHANG));
        usleep(rand() % 1000);
        kill(sender, SIGSTOP);
        NEED(waitpid(sender, &status, WUNTRACED) == sender && WIFSTOPPED(status));
        unsigned when_stopped = *rounds;
        connect_and_move(stop);
        usleep(1000);
        EXPECT(*rounds == when_stopped);
        kill(sender, SIGCONT);
    }
    kill(sender, SIGKILL);
    EXPECT(waitpid(sender, &status, 0) == sender && WIFSIGNALED(status));
    return failures;
}
