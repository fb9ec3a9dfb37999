/* On RoCE, the kernel looks up the peer's MAC address while it connects a queue pair or creates an address handle. */
#include "rig.h"

enum { TIMEOUT_NS = 1000000000, ASK_EVERY_US = 10000 };

static bool answers(struct port *from, const uint8_t gid[16])
{
    if (port_has_gid(&from->device, gid) || port_is_multicast(gid)) return true;
    link_look(from);
    for (struct port *port = ports; port < ports + MAX_PORTS && port->device.guid; port++)
        if (port_has_gid(&port->device, gid) && (link_look(port), wire_joins_ports(from - ports, port - ports))) return true;
    return false;
}

/* Returns 0 or an errno. Other commands run while this waits, so the caller finds its objects afterwards. */
int neighbour_resolve(const struct device *d, const uint8_t gid[16])
{
    for (uint64_t deadline = now_ns() + TIMEOUT_NS; d->roce && !answers(port_of(d), gid); nic_sleep(ASK_EVERY_US))
        if (now_ns() >= deadline) return ETIMEDOUT;
    return 0;
}
