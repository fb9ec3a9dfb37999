/* What rdma_cm does for datagrams alone: it answers a question for a queue pair (SIDR), and joins multicast groups. */
#include "cm.h"

void cm_answer_lookup(struct cm_id *asker, uint32_t qp_number)
{
    cm_post(asker, EVENT_ESTABLISHED, 0)->param.ud =
        (struct rdma_ucm_ud_param){.qp_num = qp_number, .qkey = UDP_QUEUE_KEY, .ah_attr = cm_route(asker)};
}

/* RoCE v2 takes the IP address for the GID. InfiniBand maps an IPv4 group as IPoIB does, and the subnet manager gives a LID. */
int cm_join(struct cm_id *id, const struct rdma_ucm_join_mcast *in)
{
    const union address *group = (const void *)&in->addr;
    if (!id->datagram || id->port == NO_PORT || (id->stage != BOUND && id->stage != ADDR_RESOLVED)) return EINVAL;
    struct ib_uverbs_ah_attr route = {.is_global = 1, .port_num = 1, .grh.hop_limit = 1};
    cm_address_gid(group, route.grh.dgid);
    if (ports[id->port].device.roce) {
        route.grh.sgid_index = host_gid_count(&ports[id->port].device) - 1;
    } else {
        memcpy(route.grh.dgid, (uint8_t[12]){0xff, 0x12, 0x40, 0x1b, 0xff, 0xff}, 12);
        route.grh.dgid[12] &= 0x0f;
        route.dlid = 0xc000 + route.grh.dgid[15];
    }
    ((struct rdma_ucm_create_id_resp *)in->response)->id = cm_index(id);
    struct rdma_ucm_event_resp *event = cm_post(id, EVENT_MULTICAST_JOIN, 0);
    event->uid = in->uid;
    event->param.ud = (struct rdma_ucm_ud_param){.qp_num = MULTICAST_QP, .qkey = UDP_QUEUE_KEY, .ah_attr = route};
    return 0;
}
