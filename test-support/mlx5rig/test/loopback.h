/* A queue pair that is connected to itself, for the tests that need no peer. */
#pragma once
#include "expect.h"
#include <infiniband/verbs.h>
#include <time.h>

enum { ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC, DEPTH = 128 };

static inline uint64_t now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000ull + t.tv_nsec;
}

/* Takes a queue pair to RTS. The attributes name its peer and its timers. Returns 0 or an errno. */
static inline int make_ready(struct ibv_qp *qp, struct ibv_qp_attr a)
{
    const int masks[] = {IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS,
                         IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
                         IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC};
    int error = 0;
    a.port_num = 1, a.qp_access_flags = ACCESS, a.path_mtu = IBV_MTU_4096, a.max_rd_atomic = a.max_dest_rd_atomic = 16;
    for (a.qp_state = IBV_QPS_INIT; !error && a.qp_state <= IBV_QPS_RTS; a.qp_state++)
        error = ibv_modify_qp(qp, &a, IBV_QP_STATE | masks[a.qp_state - IBV_QPS_INIT]);
    return error;
}

static inline struct ibv_qp *open_loopback(struct ibv_pd *pd, struct ibv_cq *cq)
{
    struct ibv_port_attr port;
    struct ibv_qp *qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){
        .send_cq = cq, .recv_cq = cq, .cap = {DEPTH, 1, 1, 1}, .qp_type = IBV_QPT_RC});
    NEED(qp && !ibv_query_port(pd->context, 1, &port));
    NEED(!make_ready(qp, (struct ibv_qp_attr){.dest_qp_num = qp->qp_num, .ah_attr = {.dlid = port.lid, .port_num = 1}}));
    return qp;
}

/* Posts a signaled write or read. */
static inline void post(struct ibv_qp *qp, uint64_t id, int opcode, int flags, struct ibv_sge local, void *remote, uint32_t rkey)
{
    struct ibv_send_wr *refused, request = {.wr_id = id, .sg_list = &local, .num_sge = 1, .opcode = opcode,
                                            .send_flags = IBV_SEND_SIGNALED | flags, .wr.rdma = {(uintptr_t)remote, rkey}};
    NEED(!ibv_post_send(qp, &request, &refused));
}
