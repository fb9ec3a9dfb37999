/* Decodes rdma_cm's commands, and carries out those that only concern the id itself. Each returns 0 or an errno. */
#include "cm.h"

#define IN(name) ((const struct rdma_ucm_##name *)body)
#define FIND_ID(index, channel) \
    ({ if ((index) >= MAX_IDS || cm->ids[index].stage == UNUSED) return ENOENT; \
       if (cm->ids[index].channel != (uint32_t)(channel)) return EINVAL; \
       &cm->ids[index]; })
#define ID(name) FIND_ID(IN(name)->id, channel)

/* RDMA_PS_IB is let through for the probe with which librdmacm chooses the current kernel's commands. */
static int create_id(uint32_t channel, const struct rdma_ucm_create_id *in)
{
    if (in->ps == RDMA_PS_IPOIB) return complain("port space %#x is not modelled", in->ps), EOPNOTSUPP;
    if (in->ps != RDMA_PS_TCP && in->ps != RDMA_PS_UDP && in->ps != RDMA_PS_IB) return EINVAL;
    struct cm_id *id = cm_id_add(channel);
    if (!id) return ENOMEM;
    id->user_handle = in->uid, id->datagram = in->ps == RDMA_PS_UDP;
    ((struct rdma_ucm_create_id_resp *)in->response)->id = cm_index(id);
    return 0;
}

static int destroy_id(struct cm_id *id, const struct rdma_ucm_destroy_id *in)
{
    ((struct rdma_ucm_destroy_id_resp *)in->response)->events_reported = id->events_read;
    cm_id_remove(id);
    return 0;
}

static int migrate_id(uint32_t to, const struct rdma_ucm_migrate_id *in)
{
    int channel = cm_channel_of(in->fd);
    struct cm_id *id = FIND_ID(in->id, channel);
    ((struct rdma_ucm_migrate_resp *)in->response)->events_reported = id->events_read;
    cm_id_move(id, to);
    return 0;
}

static int set_option(struct cm_id *id, const struct rdma_ucm_set_option *in)
{
    bool is_byte = in->optname == RDMA_OPTION_ID_TOS || in->optname == RDMA_OPTION_ID_ACK_TIMEOUT;
    if (in->level != RDMA_OPTION_ID || in->optname > RDMA_OPTION_ID_ACK_TIMEOUT) return ENOSYS;
    if (in->optlen != (is_byte ? 1 : sizeof(int))) return EINVAL;
    int value = is_byte ? *(const uint8_t *)in->optval : *(const int *)in->optval;
    switch (in->optname) {
    case RDMA_OPTION_ID_TOS: id->type_of_service = value; break;
    case RDMA_OPTION_ID_ACK_TIMEOUT: id->ack_timeout = value, id->ack_timeout_set = true; break;
    case RDMA_OPTION_ID_REUSEADDR:
        if (id->stage != IDLE && (!value || id->stage == LISTENING)) return EINVAL;
        id->reuses_address = value;
        break;
    case RDMA_OPTION_ID_AFONLY:
        if (id->stage != IDLE && id->stage != BOUND) return EINVAL;
        id->one_family = value, id->one_family_set = true;
    }
    return 0;
}

int cm_command_run(uint32_t channel, const struct rdma_ucm_cmd_hdr *head, const void *body)
{
    switch (head->cmd) {
    case RDMA_USER_CM_CMD_CREATE_ID: return create_id(channel, body);
    case RDMA_USER_CM_CMD_DESTROY_ID: return destroy_id(ID(destroy_id), body);
    case RDMA_USER_CM_CMD_MIGRATE_ID: return migrate_id(channel, body);
    case RDMA_USER_CM_CMD_SET_OPTION: return set_option(ID(set_option), body);
    case RDMA_USER_CM_CMD_BIND: return cm_bind(ID(bind), (const void *)&IN(bind)->addr);
    case RDMA_USER_CM_CMD_LISTEN: return cm_listen(ID(listen), IN(listen)->backlog);
    case RDMA_USER_CM_CMD_RESOLVE_ADDR:
        return cm_resolve_address(ID(resolve_addr), (const void *)&IN(resolve_addr)->src_addr,
                                  (const void *)&IN(resolve_addr)->dst_addr, IN(resolve_addr)->timeout_ms);
    case RDMA_USER_CM_CMD_RESOLVE_ROUTE: return cm_resolve_route(ID(resolve_route), IN(resolve_route)->timeout_ms);
    case RDMA_USER_CM_CMD_QUERY: return cm_query(ID(query), body, head->out);
    case RDMA_USER_CM_CMD_INIT_QP_ATTR:
        return cm_qp_attributes(ID(init_qp_attr), IN(init_qp_attr)->qp_state, (void *)IN(init_qp_attr)->response);
    case RDMA_USER_CM_CMD_CONNECT: return cm_connect(ID(connect), body);
    case RDMA_USER_CM_CMD_ACCEPT: return cm_accept(ID(accept), body);
    case RDMA_USER_CM_CMD_REJECT: return cm_reject(ID(reject), body);
    case RDMA_USER_CM_CMD_NOTIFY: return cm_notify(ID(notify), IN(notify)->event);
    case RDMA_USER_CM_CMD_JOIN_MCAST: return cm_join(ID(join_mcast), body);
    case RDMA_USER_CM_CMD_LEAVE_MCAST: /* An id has one group here, which has had no event but its first. */
        return ((struct rdma_ucm_destroy_id_resp *)IN(destroy_id)->response)->events_reported = !!ID(destroy_id)->events_read, 0;
    case RDMA_USER_CM_CMD_DISCONNECT: return cm_disconnect(ID(disconnect));
    default: complain("rdma_cm command %u is not modelled", head->cmd); return ENOSYS;
    }
}
