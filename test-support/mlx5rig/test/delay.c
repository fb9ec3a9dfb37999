/* Tests the rig: MLX5RIG_RTT_NS. Times have only lower bounds, so a busy machine cannot fail it. */
#define _GNU_SOURCE
#include "loopback.h"
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

enum { WRITES = 64, BYTES = 64 };
static struct { char source[BYTES], target[BYTES], copy[BYTES]; } memory;
static struct ibv_cq *cq;
static struct ibv_mr *mr;
static unsigned (*step)(void);
static uint64_t rtt;
static int moves;

static int is(const char *name, const char *value) { return getenv(name) && !strcmp(getenv(name), value); }
static struct ibv_sge range(void *start) { return (struct ibv_sge){(uintptr_t)start, BYTES, mr->lkey}; }
static void let_nic_work(void) { step ? step() : (unsigned)usleep(50); }

static struct ibv_wc next(void)
{
    struct ibv_wc done;
    while (!ibv_poll_cq(cq, 1, &done)) let_nic_work();
    return done;
}

static void expect_next(uint64_t id, enum ibv_wc_status status)
{
    struct ibv_wc done = next();
    EXPECT(done.wr_id == id && done.status == status);
}

static uint64_t time_of_change(volatile char *byte)
{
    while (moves && !*byte) let_nic_work();
    return moves ? now() : UINT64_MAX;
}

static void writes_are_late_and_in_order(struct ibv_qp *qp)
{
    uint64_t start = now();
    for (int i = 0; i < WRITES; i++) post(qp, i, IBV_WR_RDMA_WRITE, 0, range(memory.source), memory.target, mr->rkey);
    EXPECT(time_of_change(memory.target) >= start + rtt / 2);
    for (int i = 0; i < WRITES; i++) expect_next(i, IBV_WC_SUCCESS), EXPECT(now() >= start + rtt);
}

/* One pass sees the writes, one carries them all out, and one completes them all. */
static void writes_share_a_round_trip(struct ibv_qp *qp)
{
    struct ibv_wc done[WRITES];
    for (int i = 0; i < WRITES; i++) post(qp, i, IBV_WR_RDMA_WRITE, 0, range(memory.source), memory.target, mr->rkey);
    for (int pass = 0; pass < 3; pass++) step(), usleep(rtt / 2000 + 1);
    NEED(ibv_poll_cq(cq, WRITES, done) == WRITES);
}

/* The read takes its bytes before the write behind it changes them, and the fenced write sends what the read brought. */
static void read_is_late_and_keeps_its_place(struct ibv_qp *qp)
{
    memset(memory.target, 'o', BYTES);
    uint64_t start = now();
    post(qp, 1, IBV_WR_RDMA_READ, 0, range(memory.copy), memory.target, mr->rkey);
    post(qp, 2, IBV_WR_RDMA_WRITE, 0, range(memory.source), memory.target, mr->rkey);
    post(qp, 3, IBV_WR_RDMA_WRITE, IBV_SEND_FENCE, range(memory.copy), memory.target, mr->rkey);
    EXPECT(time_of_change(memory.copy) >= start + rtt);
    for (int id = 1; id <= 3; id++) expect_next(id, IBV_WC_SUCCESS);
    EXPECT(now() >= start + 2 * rtt);
    EXPECT(!moves || (memory.copy[0] == 'o' && memory.target[0] == 'o'));
}

static void bind(struct ibv_qp *qp, uint64_t id)
{
    struct ibv_mw *window = ibv_alloc_mw(mr->pd, IBV_MW_TYPE_2);
    NEED(window);
    struct ibv_send_wr *refused, request = {.wr_id = id, .opcode = IBV_WR_BIND_MW, .send_flags = IBV_SEND_SIGNALED,
        .bind_mw = {window, ibv_inc_rkey(window->rkey), {mr, (uintptr_t)memory.target, BYTES, IBV_ACCESS_REMOTE_READ}}};
    NEED(!ibv_post_send(qp, &request, &refused));
}

static void bind_is_local_but_completes_in_order(struct ibv_qp *qp)
{
    struct ibv_wc done;
    post(qp, 1, IBV_WR_RDMA_WRITE, 0, range(memory.source), memory.target, mr->rkey);
    bind(qp, 2);
    expect_next(1, IBV_WC_SUCCESS);
    expect_next(2, IBV_WC_SUCCESS);
    if (!step) return;
    bind(qp, 3);
    step();
    EXPECT(ibv_poll_cq(cq, 1, &done) == 1 && done.wr_id == 3 && done.status == IBV_WC_SUCCESS);
}

static void data_does_not_land_in_a_region_that_has_gone(struct ibv_qp *qp)
{
    static char buffer[BYTES];
    struct ibv_mr *brief = ibv_reg_mr(mr->pd, buffer, BYTES, ACCESS);
    post(qp, 1, IBV_WR_RDMA_READ, 0, (struct ibv_sge){(uintptr_t)buffer, BYTES, brief->lkey}, memory.source, mr->rkey);
    post(qp, 2, IBV_WR_RDMA_WRITE, 0, range(memory.source), memory.target, mr->rkey);
    step(), usleep(rtt / 2000 + 1), step();
    NEED(!ibv_dereg_mr(brief));
    expect_next(1, IBV_WC_LOC_PROT_ERR);
    expect_next(2, IBV_WC_WR_FLUSH_ERR);
    EXPECT(!buffer[0]);
}

int main(void)
{
    alarm(120);
    NEED(getenv("MLX5RIG_RTT_NS"));
    rtt = atol(getenv("MLX5RIG_RTT_NS"));
    moves = !is("MLX5RIG_MODE", "sink");
    if (is("MLX5RIG_THREAD", "0")) step = dlsym(RTLD_DEFAULT, "mlx5rig_step");
    struct ibv_pd *pd = ibv_alloc_pd(ibv_open_device(ibv_get_device_list(NULL)[0]));
    NEED(mr = ibv_reg_mr(pd, &memory, sizeof memory, ACCESS | IBV_ACCESS_MW_BIND));
    NEED(cq = ibv_create_cq(pd->context, DEPTH, NULL, NULL, 0));
    struct ibv_qp *qp = open_loopback(pd, cq);
    memset(memory.source, 's', BYTES);

    writes_are_late_and_in_order(qp);
    if (step) writes_share_a_round_trip(qp);
    read_is_late_and_keeps_its_place(qp);
    bind_is_local_but_completes_in_order(qp);
    if (step && moves) data_does_not_land_in_a_region_that_has_gone(qp);
    EXPECT(!ibv_destroy_qp(qp));
    return failures;
}
