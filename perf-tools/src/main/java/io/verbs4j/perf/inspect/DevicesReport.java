package io.verbs4j.perf.inspect;

import io.verbs4j.perf.support.Decimals;
import java.io.PrintStream;
import java.util.Locale;

/** Prints the output of {@code verbs4j devices} as text. */
public final class DevicesReport {
    private DevicesReport() {}

    public static void print(DevicesDocument devices, PrintStream out) {
        devices.ports().forEach(port -> print(port, out));
        for (DevicesDocument.Unusable device : devices.unusable()) {
            out.println(device.device() + ": visible, but not usable. " + device.reason());
        }
    }

    private static void print(DevicesDocument.PortRow port, PrintStream out) {
        boolean ethernet = port.linkLayer().equals(DevicesDocument.ETHERNET);
        out.println(port.device() + " port " + port.port() + ": " + port.state() + ", "
                + (ethernet ? "Ethernet" : "InfiniBand") + ", " + Decimals.plain(port.gbps()) + " Gb/s, MTU "
                + port.mtu() + (ethernet ? "" : ", LID " + port.lid()));
        out.println("  GUID " + port.guid() + ", firmware " + port.firmware() + ", NUMA node "
                + (port.numaNode() < 0 ? "unknown" : port.numaNode()));
        out.println("  netdev " + (port.netdevs().isEmpty() ? "none here" : String.join(", ", port.netdevs()))
                + (port.bond().isEmpty() ? "" : "; bond: " + port.bond()));
        for (DevicesDocument.GidRow gid : port.gids()) {
            out.println(String.format(
                    Locale.ROOT,
                    "  GID %-3d %-10s  %-39s  %-10s  %s",
                    gid.index(),
                    gid.version(),
                    gid.address(),
                    gid.netdev().isEmpty() ? "-" : gid.netdev(),
                    !gid.usable() ? "not usable here" : gid.preferred() ? "usable, preferred" : "usable"));
        }
    }
}
