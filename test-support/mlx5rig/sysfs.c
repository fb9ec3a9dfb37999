/* The files of a port in the made-up /sys that change while programs run: its state and its counters. Except in
 * sysfs_before_reading, the caller holds the table's lock. */
#include "rig.h"
#include <limits.h>
#include <stdio.h>

static const char *path_of(const struct port *port, const char *directory, const char *name, char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/sys/class/infiniband/%s/ports/1/%s/%s", port->root, port->device.name, directory, name) < PATH_MAX
               ? path : "";
}

/* The new text is renamed into place, so that a reader never finds half of it. A host that was removed is left alone. */
static void rewrite(const struct port *port, const char *directory, const char *name, const char *text)
{
    char path[PATH_MAX], draft[PATH_MAX];
    FILE *file = fopen(path_of(port, "../..", "draft", draft), "we");
    if (!file) return;
    fprintf(file, "%s\n", text);
    if (fclose(file) || rename(draft, path_of(port, directory, name, path))) complain("cannot write %s of %s", name, port->device.name);
}

#define SHOW(directory, name, format, ...) \
    ({ char text[32]; snprintf(text, sizeof text, format, __VA_ARGS__); rewrite(port, directory, name, text); })

void sysfs_show_state(const struct port *port)
{
    rewrite(port, ".", "state", host_state_text(link_state(port)));
    rewrite(port, ".", "phys_state", host_physical_state_text(&port->device, link_state(port)));
    if (!port->device.roce) SHOW(".", "lid", "0x%x", link_lid(port));
}

void sysfs_add(const struct port *port, const char *counter, unsigned long amount)
{
    char path[PATH_MAX];
    unsigned long value;
    FILE *file = fopen(path_of(port, host_counter_directory(counter), counter, path), "re");
    if (!file) return;
    if (fscanf(file, "%lu", &value) == 1) SHOW(host_counter_directory(counter), counter, "%lu", value + amount);
    fclose(file);
}

/* The counters of data count words of four bytes. */
static void show_traffic(struct port *port)
{
    if (port->device.hides_counters || !memcmp(&port->traffic, &port->shown, sizeof port->shown)) return;
    port->shown = port->traffic;
    if (is_efa(&port->device)) {
        SHOW("hw_counters", "tx_bytes", "%lu", port->shown.sent.bytes);
        SHOW("hw_counters", "rx_bytes", "%lu", port->shown.received.bytes);
        SHOW("hw_counters", "tx_pkts", "%lu", port->shown.sent.packets);
        SHOW("hw_counters", "rx_pkts", "%lu", port->shown.received.packets);
        return;
    }
    SHOW("counters", "port_xmit_data", "%lu", port->shown.sent.bytes / 4);
    SHOW("counters", "port_rcv_data", "%lu", port->shown.received.bytes / 4);
    SHOW("counters", "port_xmit_packets", "%lu", port->shown.sent.packets);
    SHOW("counters", "port_rcv_packets", "%lu", port->shown.received.packets);
}

/* Brings a port's files up to date when a program is about to read one of them. */
void sysfs_before_reading(const char *path)
{
    char name[TEXT], file[TEXT];
    if (!host.described || sscanf(path, "/sys/class/infiniband/%199[^/]/ports/1/%199[^/]", name, file) != 2) return;
    const struct device *d = host_device(name);
    bool counts = d && !strcmp(file, is_efa(d) ? "hw_counters" : "counters");
    if (!d || (!counts && strcmp(file, "lid") && !strstr(file, "state"))) return;
    table_open();
    table_lock();
    link_look(port_of(d));
    if (counts) show_traffic(port_of(d));
    table_unlock();
}
