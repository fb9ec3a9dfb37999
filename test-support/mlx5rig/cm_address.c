/* rdma_cm's addresses: binding, listening, and resolving an address and a route. A device's `address` stands for that
 * of its Ethernet or IPoIB interface. Both families keep the port number in one place, so it is read as IPv4's. */
#include "cm.h"
#include <ifaddrs.h>

enum { FIRST_EPHEMERAL = 32768, EPHEMERALS = 28232, MAX_BACKLOG = 1024, PACKET_LIFE_TIME = 18 };

void cm_address_gid(const union address *a, uint8_t gid[16])
{
    uint32_t mapped[4] = {0, 0, htobe32(0xffff), a->v4.sin_addr.s_addr};
    memcpy(gid, a->any.sa_family == AF_INET ? (const void *)mapped : &a->v6.sin6_addr, 16);
}

static union address address_of(const struct device *d)
{
    union address a = {.v6.sin6_family = AF_INET6};
    memcpy(&a.v6.sin6_addr, d->address, 16);
    if (!IN6_IS_ADDR_V4MAPPED(&a.v6.sin6_addr)) return a;
    return (union address){.v4 = {AF_INET, 0, {a.v6.sin6_addr.s6_addr32[3]}}};
}

/* Compares whole addresses, or only their subnets, which are taken to be /24 and /64. */
static bool alike(const union address *a, const union address *b, bool whole)
{
    if (a->any.sa_family != b->any.sa_family) return false;
    if (a->any.sa_family == AF_INET) return !memcmp(&a->v4.sin_addr, &b->v4.sin_addr, whole ? 4 : 3);
    return !memcmp(&a->v6.sin6_addr, &b->v6.sin6_addr, whole ? 16 : 8);
}

bool cm_same_address(const union address *a, const union address *b) { return alike(a, b, true); }

static bool port_is_like(int port, const union address *a, bool whole)
{
    union address own = address_of(&ports[port].device);
    return alike(&own, a, whole);
}

/* The first of this host's ports with that address or subnet. */
static int local_port(const union address *a, bool whole)
{
    for (int i = 0; i < host.count; i++)
        if (port_is_like(port_of_device[i], a, whole)) return port_of_device[i];
    return NO_PORT;
}

/* A port with that address, which `from` reaches unless it is NO_PORT. */
static int any_port(const union address *a, int from)
{
    for (int i = 0; i < MAX_PORTS && ports[i].device.guid; i++)
        if (port_is_like(i, a, true) && (from == NO_PORT || wire_joins_ports(from, i))) return i;
    return NO_PORT;
}

/* The kernel takes a loopback address for a wildcard too. Here it is an ordinary address if a device was given it. */
bool cm_is_wildcard(const union address *a)
{
    bool v4 = a->any.sa_family == AF_INET;
    if (v4 ? !a->v4.sin_addr.s_addr : IN6_IS_ADDR_UNSPECIFIED(&a->v6.sin6_addr)) return true;
    bool loopback = v4 ? be32toh(a->v4.sin_addr.s_addr) >> 24 == 127 : IN6_IS_ADDR_LOOPBACK(&a->v6.sin6_addr);
    return loopback && any_port(a, NO_PORT) == NO_PORT;
}

static bool is_on_plain_interface(const union address *a)
{
    struct ifaddrs *all;
    bool found = false;
    if (getifaddrs(&all)) return false;
    for (struct ifaddrs *i = all; i; i = i->ifa_next) found |= i->ifa_addr && alike(a, (const void *)i->ifa_addr, true);
    freeifaddrs(all);
    return found;
}

static bool shares_port(const struct cm_id *id, const struct cm_id *other)
{
    return other != id && other->holds_port && other->datagram == id->datagram && cm_host(other) == cm_host(id) && other->source.v4.sin_port == id->source.v4.sin_port;
}

/* A clash is EADDRINUSE only between equal addresses. If either is a wildcard, the kernel says EADDRNOTAVAIL. */
static int check_port(const struct cm_id *id, bool reuse)
{
    EACH_ID(other) {
        if (!shares_port(id, other) || (reuse && other->reuses_address)) continue;
        if (id->one_family && other->one_family && id->source.any.sa_family != other->source.any.sa_family) continue;
        if (cm_is_wildcard(&id->source) || cm_is_wildcard(&other->source)) return EADDRNOTAVAIL;
        if (cm_same_address(&id->source, &other->source)) return EADDRINUSE;
    }
    return 0;
}

static int choose_port(struct cm_id *id)
{
    for (uint32_t i = 0; i < EPHEMERALS; i++) {
        bool taken = false;
        id->source.v4.sin_port = htobe16(FIRST_EPHEMERAL + (id->psn + i) % EPHEMERALS);
        EACH_ID(other) taken |= shares_port(id, other);
        if (!taken) return 0;
    }
    return EADDRNOTAVAIL;
}

int cm_bind(struct cm_id *id, const union address *a)
{
    int family = a->any.sa_family, port = NO_PORT;
    if (family == AF_IB) return 0; /* This is librdmacm's probe. The id stays idle. */
    if (family != AF_INET && family != AF_INET6) return EAFNOSUPPORT;
    if (id->stage != IDLE || (family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&a->v6.sin6_addr) && !a->v6.sin6_scope_id)) return EINVAL;
    if (!cm_is_wildcard(a) && (port = local_port(a, true)) == NO_PORT) return is_on_plain_interface(a) ? ENODEV : EADDRNOTAVAIL;
    id->source = *a;
    if (!id->one_family_set) id->one_family = family == AF_INET;
    int error = a->v4.sin_port ? check_port(id, id->reuses_address) : choose_port(id);
    if (error) return error;
    id->stage = BOUND, id->holds_port = true, id->port = port;
    id->destination.any.sa_family = family;
    return 0;
}

int cm_listen(struct cm_id *id, uint32_t backlog)
{
    int error = id->stage == IDLE ? cm_bind(id, &(union address){.v6.sin6_family = AF_INET}) : 0;
    if (error || id->stage != BOUND) return error ?: EINVAL;
    if (id->reuses_address && (error = check_port(id, false))) return error;
    id->reuses_address = false;
    id->backlog = backlog && backlog < MAX_BACKLOG ? backlog : MAX_BACKLOG;
    id->stage = LISTENING;
    return 0;
}

static int first_active_port(void)
{
    for (int i = 0; i < host.count; i++)
        if (link_state(port_of(&host.devices[i])) == IBV_PORT_ACTIVE) return port_of_device[i];
    return port_of_device[0];
}

/* In place of a routing table, this prefers the port that has the address, then one that reaches it, then its subnet. */
static int outgoing_port(const union address *to)
{
    int port = local_port(to, true);
    for (int i = 0; port == NO_PORT && i < host.count; i++)
        if (address_of(&host.devices[i]).any.sa_family == to->any.sa_family && any_port(to, port_of_device[i]) != NO_PORT)
            port = port_of_device[i];
    return port == NO_PORT ? local_port(to, false) : port;
}

static void resolve_to_itself(struct cm_id *id)
{
    if (id->port == NO_PORT) {
        id->port = first_active_port();
        if (id->source.any.sa_family == AF_INET) id->source.v4.sin_addr.s_addr = htobe32(INADDR_LOOPBACK);
        else id->source.v6.sin6_addr = in6addr_loopback;
    }
    id->far_port = id->port;
}

/* No route is an error at once. A neighbour that does not answer is an event, after the whole timeout. */
int cm_resolve_address(struct cm_id *id, const union address *source, const union address *to, uint32_t timeout_ms)
{
    union address wildcard = {.v6.sin6_family = to->any.sa_family};
    int error = id->stage == IDLE ? cm_bind(id, source->any.sa_family ? source : &wildcard) : 0;
    if (error || id->stage != BOUND || id->source.any.sa_family != to->any.sa_family) return error ?: EINVAL;
    id->destination = *to;
    if (cm_is_wildcard(to)) {
        resolve_to_itself(id);
    } else {
        int routed = outgoing_port(to), port = id->port == NO_PORT ? routed : id->port;
        if (routed == NO_PORT) return ENETUNREACH;
        id->far_port = local_port(to, true);
        if (id->far_port == NO_PORT) id->far_port = any_port(to, port);
        if (id->far_port == NO_PORT) return id->stage = ADDR_QUERY, cm_wait_ms(id, timeout_ms), 0;
        in_port_t number = id->source.v4.sin_port;
        id->port = port;
        id->source = address_of(&ports[port].device);
        id->source.v4.sin_port = number;
    }
    id->stage = ADDR_RESOLVED;
    cm_post(id, EVENT_ADDR_RESOLVED, 0);
    return 0;
}

/* The place of a rate in this list is its enum ibv_rate. */
static uint8_t rate_code(double gbps)
{
    static const double rates[] = {0, 0, 2.5, 10, 30, 5, 20, 40, 60, 80, 120, 14, 56, 112, 168, 25, 100, 200, 300, 28, 50, 400, 600, 800, 1200};
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++)
        if (rates[i] == gbps) return i;
    return IBV_RATE_MAX;
}

/* RoCE makes its path up locally. InfiniBand asks the subnet manager, and this one has no policy for the type of service. */
int cm_resolve_route(struct cm_id *id, uint32_t timeout_ms)
{
    if (id->stage != ADDR_RESOLVED) return EINVAL;
    const struct device *near = &ports[id->port].device, *far = near->roce ? near : &ports[id->far_port].device;
    if (!near->roce && (!near->sm_lid || !wire_joins_ports(id->port, id->far_port)))
        return id->stage = ROUTE_QUERY, cm_wait_ms(id, timeout_ms), 0;
    double near_gbps = near->width * near->speed, far_gbps = far->width * far->speed;
    id->path = (struct path){.known = true, .mtu = IBV_MTU_256 + __builtin_ctz((near->mtu | far->mtu) / 256),
                             .rate = rate_code(near_gbps < far_gbps ? near_gbps : far_gbps), .life_time = PACKET_LIFE_TIME};
    if (near->roce) {
        id->path.traffic_class = id->type_of_service;
        id->path.hop_limit = 64;
        id->path.flow_label = (be16toh(id->source.v4.sin_port) * 31 + be16toh(id->destination.v4.sin_port)) & 0xfffff;
        if (id->ack_timeout) id->path.life_time = (id->ack_timeout - 1) & 0x1f;
    }
    id->stage = ROUTE_RESOLVED;
    cm_post(id, EVENT_ROUTE_RESOLVED, 0);
    return 0;
}

void cm_resolving_timed_out(struct cm_id *id)
{
    cm_post(id, id->stage == ADDR_QUERY ? EVENT_ADDR_ERROR : EVENT_ROUTE_ERROR, -ETIMEDOUT);
    id->stage = id->stage == ADDR_QUERY ? BOUND : ADDR_RESOLVED;
}
