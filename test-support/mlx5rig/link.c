/* A link that is cut, and a switch that drops packets. Whichever process first sees a port's file come or go records
 * that for all of them. */
#include "rig.h"

static bool exists(const char *file) { return *file && !NEXT(access)(file, F_OK); }

int link_state(const struct port *port) { return port->cut ? IBV_PORT_DOWN : port->device.state; }

/* The subnet manager gives a port its LID when the link first comes up. */
uint16_t link_lid(const struct port *port) { return port->cut && !port->has_been_up ? 0xffff : port->device.lid; }

/* The caller holds the table's lock. */
void link_look(struct port *port)
{
    bool cut = port->device.state != IBV_PORT_DOWN && exists(port->device.cut);
    port->silent = cut || exists(port->device.drop);
    if (cut != port->cut) {
        port->cut = cut;
        port->changes++;
        sysfs_show_state(port);
        if (cut && port->has_been_up) sysfs_add(port, "link_downed", 1);
    }
    port->has_been_up |= !cut;
}

/* Other hosts' ports are looked at too, since those hosts' processes may be stopped. */
void link_look_at_all(void)
{
    for (struct port *port = ports; port < ports + MAX_PORTS && port->device.guid; port++) {
        if (!*port->device.cut && !*port->device.drop) continue;
        bool cut = exists(port->device.cut);
        if (cut == port->cut && (cut || exists(port->device.drop)) == port->silent) continue;
        table_lock();
        link_look(port);
        table_unlock();
    }
}
