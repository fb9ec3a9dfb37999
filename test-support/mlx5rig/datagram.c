/* A datagram's address and header: whether it arrives, and the 40 bytes that lead its receive buffer. */
#include "rig.h"
#include <netinet/ip.h>

enum { NEXT_IS_BTH = 0x1b, UDP_BYTES = 8, BTH_BYTES = 12, DETH_BYTES = 8, ICRC_BYTES = 4 };
enum { AV_GLOBAL = 1 << 30, CQE_HAS_HEADER = 2 << 28 };
enum form { PLAIN_GRH, IPV6, IPV4 }; /* On RoCE, a CQE has this where InfiniBand's has the service level. */

/* RoCE v2 over IPv4 puts its IP header in the last 20 bytes. */
static void put_ipv4(uint8_t header[GRH_BYTES], const struct mlx5_wqe_av *av, const uint8_t source[16], uint32_t length)
{
    union { struct iphdr ip; uint16_t words[10]; } h = {{
        .version = 4, .ihl = 5, .tos = av->tclass, .tot_len = htobe16(sizeof h + length), .frag_off = htobe16(IP_DF),
        .ttl = av->hop_limit, .protocol = IPPROTO_UDP}};
    uint32_t sum = 0;
    memcpy(&h.ip.saddr, source + 12, 4);
    memcpy(&h.ip.daddr, av->rgid + 12, 4);
    for (int i = 0; i < 10; i++) sum += h.words[i];
    while (sum >> 16) sum = (sum & 0xffff) + (sum >> 16);
    h.ip.check = ~sum;
    memcpy(header + GRH_BYTES - sizeof h, &h, sizeof h);
}

static void put_grh(uint8_t header[GRH_BYTES], const struct mlx5_wqe_av *av, const uint8_t source[16], uint32_t length, int next)
{
    struct ibv_grh grh = {.version_tclass_flow = htobe32(6 << 28 | av->tclass << 20 | (be32toh(av->grh_gid_fl) & 0xfffff)),
                          .paylen = htobe16(length), .next_hdr = next, .hop_limit = av->hop_limit};
    memcpy(grh.sgid.raw, source, 16);
    memcpy(grh.dgid.raw, av->rgid, 16);
    memcpy(header, &grh, GRH_BYTES);
}

static enum form put_header(uint8_t header[GRH_BYTES], const struct message *m, const struct mlx5_wqe_av *av)
{
    const struct device *d = &ports[m->from->port].device;
    uint32_t gid_index = be32toh(av->grh_gid_fl) >> 20 & 0xff;
    uint32_t length = BTH_BYTES + DETH_BYTES + (m->opcode == MLX5_OPCODE_SEND ? 0 : 4) + (m->length + 3) / 4 * 4 + ICRC_BYTES;
    struct in6_addr source;
    host_gid(d, gid_index, source.s6_addr);
    if (!host_gid_is_v2(d, gid_index)) return put_grh(header, av, source.s6_addr, length, NEXT_IS_BTH), PLAIN_GRH;
    if (IN6_IS_ADDR_V4MAPPED(&source)) return put_ipv4(header, av, source.s6_addr, UDP_BYTES + length), IPV4;
    return put_grh(header, av, source.s6_addr, UDP_BYTES + length, IPPROTO_UDP), IPV6;
}

/* A datagram for another LID or GID is lost. One without a global route leaves the 40 bytes as they were. */
void datagram_deliver(struct object *to, struct message *m, const struct mlx5_wqe_av *av)
{
    const struct device *d = &ports[to->port].device;
    bool global = d->roce || be32toh(av->grh_gid_fl) & AV_GLOBAL;
    uint8_t header[GRH_BYTES] = {};
    bool unicast = (be32toh(av->dqp_dct) & 0xffffff) != MULTICAST_QP;
    if (unicast && ((!d->roce && be16toh(av->rlid) != d->lid) || (global && !port_has_gid(d, av->rgid)))) return;
    enum form form = global ? put_header(header, m, av) : PLAIN_GRH;
    m->header = global ? header : NULL;
    m->route_flags = (global ? CQE_HAS_HEADER : 0) | (d->roce ? form : av->stat_rate_sl & 0xfu) << 24;
    receive_deliver(to, m);
}

static int find_group(const struct qp *qp, const uint8_t gid[16])
{
    for (int i = 0; i < qp->group_count; i++)
        if (!memcmp(qp->groups[i], gid, 16)) return i;
    return -1;
}

/* Every attached queue pair gets a copy, the sender too. */
void datagram_multicast(struct message *m, const struct mlx5_wqe_av *av)
{
    for (struct object *to = table; to < table + SLOTS; to++)
        if (to->kind == QP && find_group(&to->qp, av->rgid) >= 0 && wire_joins(m->from, to) &&
            to->qp.attr.qkey == be32toh(av->key.qkey.qkey) && (to->qp.attr.qp_state == IBV_QPS_RTR || to->qp.attr.qp_state == IBV_QPS_RTS))
            datagram_deliver(to, m, av);
}

/* Attaching and detaching have the same command. */
int datagram_attach(struct command *c, bool attach)
{
    const struct ib_uverbs_attach_mcast *in = c->in;
    struct object *o = table_find(QP, in->qp_handle, c->context);
    if (!card_of(c->device)->multicast) return EOPNOTSUPP;
    if (!o || o->qp.type != IBV_QPT_UD || !port_is_multicast(in->gid) || (!c->device->roce && (in->mlid < 0xc000 || in->mlid == 0xffff))) return EINVAL;
    int at = find_group(&o->qp, in->gid);
    if (attach && at < 0 && o->qp.group_count == MAX_GROUPS) return ENOMEM;
    if (attach && at < 0) memcpy(o->qp.groups[o->qp.group_count++], in->gid, 16);
    if (!attach && at >= 0) memmove(o->qp.groups[at], o->qp.groups[--o->qp.group_count], 16);
    return attach || at >= 0 ? 0 : EINVAL;
}
