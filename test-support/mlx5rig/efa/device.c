/* What an EFA says of itself, after Linux's efa driver. Limits that come from the firmware are plausible ones. */
#include "efa.h"
#include <rdma/efa-abi.h>

/* Debian 12's kernel headers lack the last two. */
enum { CAN_READ = 1, CAN_RETRY = 2, CAN_NOTIFY = 4, CAN_NAME_SENDER = 8, CAN_WRITE = 32, CAN_WRITE_UNSOLICITED = 64 };

void efa_describe_context(struct command *c)
{
    *(struct efa_ibv_alloc_ucontext_resp *)c->driver_out = (struct efa_ibv_alloc_ucontext_resp){
        .cmds_supp_udata_mask = EFA_USER_CMDS_SUPP_UDATA_QUERY_DEVICE | EFA_USER_CMDS_SUPP_UDATA_CREATE_AH,
        .sub_cqs_per_cq = EFA_SUB_QUEUES, .inline_buf_size = EFA_INLINE_BYTES,
        .max_llq_size = card_of(c->device)->max_depth * sizeof(struct efa_wqe), .max_tx_batch = 16, .min_sq_wr = 32};
}

/* It has no firmware version, and older drivers give it no GUID. */
int efa_query_device(struct command *c, bool extended)
{
    const struct device *d = c->device;
    const struct card *card = card_of(d);
    struct ib_uverbs_ex_query_device_resp *out = c->out;
    out->base = (struct ib_uverbs_query_device_resp){
        .vendor_id = card->vendor_id, .vendor_part_id = d->model, .hw_ver = d->model, .max_mr_size = d->max_region,
        .page_size_cap = ~0xfffull, .max_qp = EFA_QUEUE_PAIRS, .max_qp_wr = card->max_depth, .max_sge = EFA_SEND_ELEMENTS,
        .max_sge_rd = !!d->rdma, .max_cq = 2 * EFA_QUEUE_PAIRS, .max_cqe = card->max_completions, .max_mr = 1 << 18,
        .max_pd = card->max_domains, .max_ah = 1 << 14, .max_pkeys = 1, .phys_port_cnt = 1};
    if (!extended) return 0;
    out->response_length = sizeof *out;
    *(struct efa_ibv_ex_query_device_resp *)c->driver_out = (struct efa_ibv_ex_query_device_resp){
        .max_sq_wr = card->max_depth, .max_rq_wr = EFA_RECEIVE_DEPTH, .max_sq_sge = EFA_SEND_ELEMENTS,
        .max_rq_sge = EFA_RECEIVE_ELEMENTS, .max_rdma_size = d->rdma ? EFA_RDMA_BYTES : 0,
        .device_caps = CAN_NAME_SENDER | CAN_NOTIFY | (d->rdma & IBV_ACCESS_REMOTE_READ ? CAN_READ | CAN_RETRY : 0) |
                       (d->rdma & IBV_ACCESS_REMOTE_WRITE ? CAN_WRITE | CAN_WRITE_UNSOLICITED : 0)};
    return 0;
}

/* The driver reports an active port, whatever has become of the network. */
int efa_query_port(struct command *c)
{
    if (((const struct ib_uverbs_query_port *)c->in)->port_num != 1) return EINVAL;
    *(struct ib_uverbs_query_port_resp *)c->out = (struct ib_uverbs_query_port_resp){
        .state = IBV_PORT_ACTIVE, .phys_state = 5, .max_mtu = IBV_MTU_4096, .active_mtu = IBV_MTU_4096, .lmc = 1,
        .active_width = host_width_code(c->device), .active_speed = host_lane(c->device)->code,
        .max_msg_sz = card_of(c->device)->max_message, .gid_tbl_len = 1, .pkey_tbl_len = 1, .max_vl_num = 1,
        .link_layer = IBV_LINK_LAYER_UNSPECIFIED};
    return 0;
}
