/* Tests the rig: extended queue pairs in thread domains, and what MLX5RIG_LOG says of them. */
#include "expect.h"
#include <infiniband/verbs.h>
#include <string.h>
#include <unistd.h>

enum { DOMAINS = 200, ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE };
struct lane { struct ibv_td *td; struct ibv_pd *parent; struct ibv_qp *qp; };
static char memory[4096];

static struct lane open_lane(struct ibv_pd *pd, struct ibv_cq *cq)
{
    struct lane l;
    NEED(l.td = ibv_alloc_td(pd->context, &(struct ibv_td_init_attr){}));
    NEED(l.parent = ibv_alloc_parent_domain(pd->context, &(struct ibv_parent_domain_init_attr){pd, l.td}));
    NEED(l.qp = ibv_create_qp_ex(pd->context, &(struct ibv_qp_init_attr_ex){
        .send_cq = cq, .recv_cq = cq, .cap = {16, 1, 1, 1, 16}, .qp_type = IBV_QPT_RC, .pd = l.parent,
        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
        .send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_READ}));
    struct ibv_qp_attr a = {.port_num = 1, .qp_access_flags = ACCESS, .path_mtu = IBV_MTU_4096,
                            .dest_qp_num = l.qp->qp_num, .ah_attr = {.dlid = 7, .port_num = 1}};
    const int masks[] = {IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS,
                         IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
                         IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC};
    for (a.qp_state = IBV_QPS_INIT; a.qp_state <= IBV_QPS_RTS; a.qp_state++)
        NEED(!ibv_modify_qp(l.qp, &a, IBV_QP_STATE | masks[a.qp_state - IBV_QPS_INIT]));
    return l;
}

/* These are writes of 5 inline bytes, 100 and 100, and the last is signaled. */
static void post_three(struct ibv_qp *qp, struct ibv_mr *mr)
{
    struct ibv_qp_ex *x = ibv_qp_to_qp_ex(qp);
    ibv_wr_start(x);
    for (int i = 0; i < 3; i++) {
        x->wr_flags = i == 2 ? IBV_SEND_SIGNALED : 0;
        ibv_wr_rdma_write(x, mr->rkey, (uintptr_t)memory + 1000 * i);
        if (i) ibv_wr_set_sge(x, mr->lkey, (uintptr_t)memory, 100);
        else ibv_wr_set_inline_data(x, "hello", 5);
    }
    NEED(!ibv_wr_complete(x));
}

static void use_and_free_lanes(struct ibv_mr *mr, struct ibv_cq *cq)
{
    struct lane lanes[DOMAINS];
    struct ibv_wc done;
    for (int i = 0; i < DOMAINS; i++) lanes[i] = open_lane(mr->pd, cq), post_three(lanes[i].qp, mr);
    for (int i = 0; i < DOMAINS; i++) {
        while (!ibv_poll_cq(cq, 1, &done)) usleep(100);
        EXPECT(done.status == IBV_WC_SUCCESS);
    }
    for (struct lane *l = lanes; l < lanes + DOMAINS; l++)
        EXPECT(!ibv_destroy_qp(l->qp) && !ibv_dealloc_pd(l->parent) && !ibv_dealloc_td(l->td));
}

/* UCX asks for such a queue, and never tells the NIC how far it has polled. Without the flag, the rig would complain. */
static void overrun_is_ignored_on_request(struct ibv_mr *mr)
{
    struct ibv_cq_ex *cq = ibv_create_cq_ex(mr->context, &(struct ibv_cq_init_attr_ex){
        .cqe = 1, .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS, .flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN});
    NEED(cq && cq->cqe < 3);
    struct lane l = open_lane(mr->pd, ibv_cq_ex_to_cq(cq));
    for (int i = 0; i < 5; i++) {
        memory[2000] = 0;
        post_three(l.qp, mr);
        while (!*(volatile char *)&memory[2000]) usleep(100);
    }
    struct ibv_qp_attr a;
    EXPECT(!ibv_query_qp(l.qp, &a, IBV_QP_STATE, &(struct ibv_qp_init_attr){}) && a.qp_state == IBV_QPS_RTS);
    EXPECT(!ibv_destroy_qp(l.qp) && !ibv_dealloc_pd(l.parent) && !ibv_dealloc_td(l.td));
}

static void device_lies_in_its_pci_directory(void)
{
    char *device = realpath("/sys/class/infiniband/mlx5_0", NULL), *pci = realpath("/sys/class/infiniband/mlx5_0/device", NULL);
    NEED(device && pci);
    EXPECT(!strncmp(device, pci, strlen(pci)) && !strcmp(device + strlen(pci), "/infiniband/mlx5_0"));
}

int main(void)
{
    char path[] = "../target/mlx5rig/log-XXXXXX", line[200];
    unsigned number, page, first_page = 0, pages_differ = 0;
    alarm(120);
    struct ibv_pd *pd = ibv_alloc_pd(ibv_open_device(ibv_get_device_list(NULL)[0]));
    struct ibv_mr *mr = ibv_reg_mr(pd, memory, sizeof memory, ACCESS);
    struct ibv_cq *cq = ibv_create_cq(pd->context, DOMAINS, NULL, NULL, 0);
    for (int round = 0; round < 4; round++) use_and_free_lanes(mr, cq);
    EXPECT(!strcmp(memory + 2000, "hello"));
    overrun_is_ignored_on_request(mr);
    device_lies_in_its_pci_directory();

    FILE *log = fdopen(mkstemp(path), "r");
    setenv("MLX5RIG_LOG", path, 1);
    use_and_free_lanes(mr, cq);
    unsigned left_open = open_lane(pd, cq).qp->qp_num;
    ibv_close_device(pd->context);
    unlink(path);
    for (int i = 0; i < DOMAINS; i++) {
        NEED(fgets(line, sizeof line, log));
        NEED(sscanf(line, "destroy_qp number=%u loopback=1 requests=3 signaled=1 inline=1 bytes=205 blocks=16 doorbell_page=%u", &number, &page) == 2);
        pages_differ |= page != (first_page = first_page ?: page);
    }
    EXPECT(pages_differ);
    EXPECT(fscanf(log, "destroy_qp number=%u loopback=1 requests=0 signaled=0 inline=0 bytes=%u", &number, &page) == 2 && number == left_open);
    return failures;
}
