/* Tests the rig: each fault of sick.host must show, and only where it is. */
#include "expect.h"
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SIZE = 256 << 10, ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE };
struct end { struct ibv_mr *mr; struct ibv_qp *qp; };

static struct ibv_context *open_device(int index)
{
    struct ibv_device **device = ibv_get_device_list(NULL);
    while (ibv_get_device_name(*device)[5] != '0' + index) device++;
    return ibv_open_device(*device);
}

static struct end open_end(int index)
{
    struct ibv_pd *pd = ibv_alloc_pd(open_device(index));
    struct ibv_cq *cq = ibv_create_cq(pd->context, 8, NULL, NULL, 0);
    return (struct end){ibv_reg_mr(pd, memset(malloc(SIZE), index, SIZE), SIZE, ACCESS),
                        ibv_create_qp(pd, &(struct ibv_qp_init_attr){
                            .send_cq = cq, .recv_cq = cq, .cap = {8, 1, 1, 1}, .qp_type = IBV_QPT_RC})};
}

static void connect_to(struct end from, struct end to, int lid)
{
    struct ibv_qp_attr a = {.port_num = 1, .qp_access_flags = ACCESS, .path_mtu = IBV_MTU_4096, .timeout = 10,
                            .dest_qp_num = to.qp->qp_num, .ah_attr = {.dlid = lid, .port_num = 1}};
    const int masks[] = {IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS,
                         IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
                         IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC};
    for (a.qp_state = IBV_QPS_INIT; a.qp_state <= IBV_QPS_RTS; a.qp_state++)
        if (ibv_modify_qp(from.qp, &a, IBV_QP_STATE | masks[a.qp_state - IBV_QPS_INIT])) abort();
}

static void open_pair(int one, int other, struct end ends[2])
{
    ends[0] = open_end(one), ends[1] = open_end(other);
    connect_to(ends[0], ends[1], other + 1);
    connect_to(ends[1], ends[0], one + 1);
}

static int write_once(struct end ends[2])
{
    struct ibv_sge piece = {(uintptr_t)ends[0].mr->addr, SIZE, ends[0].mr->lkey};
    struct ibv_send_wr *bad, request = {.sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED,
                                        .wr.rdma = {(uintptr_t)ends[1].mr->addr, ends[1].mr->rkey}};
    struct ibv_wc done;
    ibv_post_send(ends[0].qp, &request, &bad);
    while (!ibv_poll_cq(ends[0].qp->send_cq, 1, &done)) usleep(100);
    return done.status;
}

static double gbps(struct end ends[2], int writes)
{
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    for (int i = 0; i < writes; i++) write_once(ends);
    clock_gettime(CLOCK_MONOTONIC, &to);
    return 8.0 * SIZE * writes / ((to.tv_sec - from.tv_sec) * 1e9 + to.tv_nsec - from.tv_nsec);
}

static long counter(int index, const char *name)
{
    char path[128];
    long value;
    sprintf(path, "/sys/class/infiniband/mlx5_%d/ports/1/counters/%s", index, name);
    return fscanf(fopen(path, "r"), "%ld", &value) == 1 ? value : -1;
}

static void *open_stuck_end(void *returned)
{
    open_end(3);
    *(_Atomic int *)returned = 1;
    return NULL;
}

int main(void)
{
    struct end ends[2];
    _Atomic int returned = 0;
    pthread_create(&(pthread_t){0}, NULL, open_stuck_end, &returned);
    unlink("../target/mlx5rig/reset");

    long errors = counter(0, "symbol_error");
    open_pair(0, 1, ends);
    double rate = gbps(ends, 300);
    EXPECT(rate < 2.02); /* A busy machine may make it any amount slower. */
    EXPECT(!memcmp(ends[0].mr->addr, ends[1].mr->addr, SIZE));
    EXPECT(counter(0, "symbol_error") > errors && counter(0, "link_downed") == 3 && counter(1, "symbol_error") == 0);

    open_pair(0, 2, ends);
    EXPECT(write_once(ends) == IBV_WC_RETRY_EXC_ERR);

    struct ibv_async_event event;
    open_pair(0, 4, ends);
    EXPECT(write_once(ends) == IBV_WC_SUCCESS);
    close(creat("../target/mlx5rig/reset", 0600));
    EXPECT(!ibv_get_async_event(ends[1].mr->context, &event) && event.event_type == IBV_EVENT_DEVICE_FATAL);
    EXPECT(!ibv_alloc_pd(ends[1].mr->context) && errno == EIO);
    EXPECT(ibv_destroy_qp(ends[1].qp) == EIO);
    EXPECT(write_once(ends) == IBV_WC_RETRY_EXC_ERR);
    open_pair(0, 4, ends);
    EXPECT(write_once(ends) == IBV_WC_SUCCESS);

    EXPECT(!returned);
    return failures;
}
