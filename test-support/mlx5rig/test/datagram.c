/* Tests the rig: a datagram's header must name its sender well enough for ibv_create_ah_from_wc to answer. */
#include "expect.h"
#include <infiniband/verbs.h>
#include <string.h>
#include <unistd.h>

enum { QKEY = 17, NO_GID = -1, INBOX = 100, CLASS = 0x68 };
struct end { struct ibv_mr *mr; struct ibv_qp *qp; uint8_t *inbox; };

static struct end open_end(int index)
{
    struct ibv_device **device = ibv_get_device_list(NULL);
    while (ibv_get_device_name(*device)[5] != '0' + index) device++;
    struct ibv_pd *pd = ibv_alloc_pd(ibv_open_device(*device));
    struct ibv_cq *sent = ibv_create_cq(pd->context, 8, NULL, NULL, 0), *received = ibv_create_cq(pd->context, 8, NULL, NULL, 0);
    struct end e = {ibv_reg_mr(pd, memset(malloc(256), 0xa0 + index, 256), 256, IBV_ACCESS_LOCAL_WRITE),
                    ibv_create_qp(pd, &(struct ibv_qp_init_attr){
                        .send_cq = sent, .recv_cq = received, .cap = {8, 1, 1, 2}, .qp_type = IBV_QPT_UD, .sq_sig_all = 1})};
    const int masks[] = {IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN};
    for (struct ibv_qp_attr a = {IBV_QPS_INIT, .qkey = QKEY, .port_num = 1}; a.qp_state <= IBV_QPS_RTS; a.qp_state++)
        NEED(!ibv_modify_qp(e.qp, &a, IBV_QP_STATE | masks[a.qp_state - IBV_QPS_INIT]));
    e.inbox = (uint8_t *)e.mr->addr + INBOX;
    struct ibv_sge pieces[] = {{(uintptr_t)e.inbox, 30, e.mr->lkey}, {(uintptr_t)e.inbox + 30, 70, e.mr->lkey}}; /* They split the header. */
    NEED(!ibv_post_recv(e.qp, &(struct ibv_recv_wr){.sg_list = pieces, .num_sge = 2}, &(struct ibv_recv_wr *){0}));
    return e;
}

/* The rig delivers before it completes the send, so one poll tells whether the datagram arrived. */
static int arrives(struct end from, struct end to, struct ibv_ah *handle, struct ibv_wc *done)
{
    struct ibv_sge piece = {(uintptr_t)from.mr->addr, 10, from.mr->lkey};
    struct ibv_send_wr *bad, request = {.sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_SEND, .wr.ud = {handle, to.qp->qp_num, QKEY}};
    NEED(handle && !ibv_post_send(from.qp, &request, &bad));
    while (!ibv_poll_cq(from.qp->send_cq, 1, done)) usleep(100);
    return ibv_poll_cq(to.qp->recv_cq, 1, done) && !done->status && done->byte_len == 50 && !memcmp(to.inbox + 40, from.mr->addr, 10);
}

static void ask_and_answer(int first, int gid_index)
{
    struct end client = open_end(first), server = open_end(first + 1);
    struct ibv_ah_attr back, route = {.dlid = 2, .sl = 3, .port_num = 1, .is_global = gid_index != NO_GID};
    struct ibv_wc done;
    union ibv_gid source = {};
    if (route.is_global) {
        route.grh = (struct ibv_global_route){.sgid_index = gid_index, .hop_limit = 9, .traffic_class = CLASS};
        NEED(!ibv_query_gid(server.mr->context, 1, gid_index, &route.grh.dgid) && !ibv_query_gid(client.mr->context, 1, gid_index, &source));
    }
    struct ibv_ah_attr astray = route;
    astray.dlid = 9, astray.grh.dgid = source;
    EXPECT(!arrives(client, server, ibv_create_ah(client.mr->pd, &astray), &done));

    NEED(arrives(client, server, ibv_create_ah(client.mr->pd, &route), &done));
    EXPECT(!!(done.wc_flags & IBV_WC_GRH) == route.is_global && done.src_qp == client.qp->qp_num);
    NEED(!ibv_init_ah_from_wc(server.mr->context, 1, &done, (void *)server.inbox, &back));
    if (first == 0) EXPECT(back.dlid == 1 && back.sl == 3);
    if (!route.is_global) EXPECT(!memcmp(server.inbox, server.mr->addr, 40));
    else EXPECT(back.grh.sgid_index == gid_index && back.grh.hop_limit == 9 && back.grh.traffic_class == CLASS && !memcmp(&back.grh.dgid, &source, 16));
    EXPECT(arrives(server, client, ibv_create_ah_from_wc(server.mr->pd, &done, (void *)server.inbox, 1), &done));
}

int main(void)
{
    alarm(120);
    ask_and_answer(0, NO_GID);
    ask_and_answer(0, 0);
    for (int gid_index = 0; gid_index < 4; gid_index++) ask_and_answer(2, gid_index), ask_and_answer(4, gid_index);
    return failures;
}
