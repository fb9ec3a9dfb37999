/* What rdma_cm tells of an id: its addresses, its path, and the attributes for each step of its queue pair. */
#include "cm.h"
#include <infiniband/sa.h>

enum { EXACTLY = 2 << 6 };

/* This is struct sockaddr_ib. */
struct gid_address { uint16_t family, pkey; uint32_t flow; uint8_t gid[16]; uint64_t service, service_mask, scope; };

static uint16_t size_of(const union address *a)
{
    return a->any.sa_family == AF_INET ? sizeof a->v4 : a->any.sa_family == AF_INET6 ? sizeof a->v6 : 0;
}

static void gid_of(const struct cm_id *id, bool far, uint8_t gid[16])
{
    int port = far ? id->far_port : id->port;
    if (id->port != NO_PORT && ports[id->port].device.roce) cm_address_gid(far ? &id->destination : &id->source, gid);
    else if (port != NO_PORT) host_gid(&ports[port].device, 0, gid);
}

static uint16_t lid_of(int port) { return ports[port].device.roce ? 0 : ports[port].device.lid; }
static __be64 service_of(const union address *a) { return htobe64((uint64_t)RDMA_PS_TCP << 16 | be16toh(a->v4.sin_port)); }

static uint16_t put_address(const struct cm_id *id, bool far, bool as_gid, void *to)
{
    const union address *a = far ? &id->destination : &id->source;
    if (!as_gid) return memcpy(to, a, size_of(a)), size_of(a);
    struct gid_address address = {AF_IB, id->port == NO_PORT ? 0 : 0xffff, .service = service_of(a)};
    gid_of(id, far, address.gid);
    return memcpy(to, &address, sizeof address), sizeof address;
}

static int query_addresses(const struct cm_id *id, bool as_gid, struct rdma_ucm_query_addr_resp *out)
{
    *out = (struct rdma_ucm_query_addr_resp){};
    if (id->port != NO_PORT) out->node_guid = htobe64(ports[id->port].device.guid), out->port_num = 1, out->pkey = 0xffff;
    out->src_size = put_address(id, false, as_gid, &out->src_addr);
    out->dst_size = put_address(id, true, as_gid, &out->dst_addr);
    return 0;
}

static int query_path(const struct cm_id *id, struct rdma_ucm_query_path_resp *out)
{
    const struct path *p = &id->path;
    if (!(out->num_paths = p->known)) return 0;
    struct ibv_path_record record = {
        .service_id = service_of(&id->destination), .dlid = htobe16(lid_of(id->far_port)), .slid = htobe16(lid_of(id->port)),
        .flowlabel_hoplimit = htobe32(p->flow_label << 8 | p->hop_limit), .tclass = p->traffic_class,
        .reversible_numpath = IBV_PATH_RECORD_REVERSIBLE, .pkey = 0xffff,
        .mtu = EXACTLY | p->mtu, .rate = EXACTLY | p->rate, .packetlifetime = EXACTLY | p->life_time};
    gid_of(id, false, record.sgid.raw);
    gid_of(id, true, record.dgid.raw);
    out->path_data[0] = (struct ib_path_rec_data){IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL};
    memcpy(out->path_data[0].path_rec, &record, sizeof record);
    return 0;
}

int cm_query(const struct cm_id *id, const struct rdma_ucm_query *in, size_t room)
{
    void *out = (void *)in->response;
    if (in->option > RDMA_USER_CM_QUERY_GID) return ENOSYS;
    if (in->option == RDMA_USER_CM_QUERY_PATH)
        return room < sizeof(struct rdma_ucm_query_path_resp) + sizeof(struct ib_path_rec_data) ? ENOSPC : query_path(id, out);
    return room < sizeof(struct rdma_ucm_query_addr_resp) ? ENOSPC : query_addresses(id, in->option == RDMA_USER_CM_QUERY_GID, out);
}

struct ib_uverbs_ah_attr cm_route(const struct cm_id *id)
{
    const struct path *p = &id->path;
    struct ib_uverbs_ah_attr route = {.dlid = lid_of(id->far_port), .static_rate = p->rate, .port_num = 1};
    if (!(route.is_global = ports[id->port].device.roce)) return route;
    route.grh = (struct ib_uverbs_global_route){
        .flow_label = p->flow_label, .sgid_index = host_gid_count(&ports[id->port].device) - 1, .hop_limit = p->hop_limit, .traffic_class = p->traffic_class};
    gid_of(id, true, route.grh.dgid);
    return route;
}

/* Before a connection begins, the answer is INIT's attributes without remote rights, whatever state is asked for. */
int cm_qp_attributes(const struct cm_id *id, uint32_t state, struct ib_uverbs_qp_attr *out)
{
    bool begun = id->talk != NOT_BEGUN;
    if (id->port == NO_PORT || state > IBV_QPS_ERR || id->talk > ESTABLISHED) return EINVAL;
    *out = (struct ib_uverbs_qp_attr){.qp_state = state};
    if (id->datagram) {
        out->qp_attr_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY;
        out->port_num = 1, out->qkey = UDP_QUEUE_KEY;
    } else if (!begun || state == IBV_QPS_INIT) {
        out->qp_attr_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
        out->port_num = 1;
        if (begun) out->qp_access_flags = IBV_ACCESS_REMOTE_WRITE | (id->reads_in ? IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC : 0);
    } else if (state == IBV_QPS_RTR && id->talk != REQ_SENT) {
        out->qp_attr_mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                            IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
        out->ah_attr = cm_route(id), out->path_mtu = id->path.mtu;
        out->dest_qp_num = id->far_qp, out->rq_psn = id->psn, out->max_dest_rd_atomic = id->reads_in;
    } else if (state == IBV_QPS_RTS && id->talk != REQ_SENT) {
        out->qp_attr_mask = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                            IBV_QP_MAX_QP_RD_ATOMIC;
        out->sq_psn = id->far_psn, out->max_rd_atomic = id->reads_out;
        out->timeout = id->ack_timeout_set ? id->ack_timeout : cm_ack_timeout(id);
        out->retry_cnt = id->retries, out->rnr_retry = id->rnr_retries;
    } else {
        return EINVAL;
    }
    return 0;
}
