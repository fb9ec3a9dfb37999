package io.verbs4j.perf.inspect;

import io.verbs4j.GidEntry;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.support.Decimals;
import io.verbs4j.perf.support.Json;
import java.io.PrintStream;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;

/** {@code verbs4j devices}: an inventory as text or JSON. */
public final class DeviceReport {
    private DeviceReport() {}

    public static void print(Inventory inventory, PrintStream out) {
        for (PortView port : inventory.ports()) {
            out.println(port.name() + ": " + state(port) + ", " + (port.isEthernet() ? "Ethernet" : "InfiniBand") + ", "
                    + Decimals.plain(port.link().gigabitsPerSecond()) + " Gb/s, MTU "
                    + port.link().activeMtu().bytes()
                    + (port.isEthernet() ? "" : ", LID " + port.link().lid()));
            OptionalInt node = port.card().numaNode();
            out.println("  GUID " + guid(port) + ", firmware " + port.card().firmwareVersion() + ", NUMA node "
                    + (node.isPresent() ? node.getAsInt() : "unknown"));
            out.println("  netdev " + (port.netdevs().isEmpty() ? "none here" : String.join(", ", port.netdevs()))
                    + (port.bond().isEmpty() ? "" : "; bond: " + port.bond()));
            for (GidEntry gid : port.gids()) {
                out.println(String.format(
                        Locale.ROOT,
                        "  GID %-3d %-10s  %-39s  %-10s  %s",
                        gid.index(),
                        version(gid),
                        gid.gid(),
                        gid.netdev().orElse("-"),
                        !gid.usable() ? "not usable here" : isChosen(port, gid) ? "usable, preferred" : "usable"));
            }
        }
        inventory.unusable().forEach((name, reason) -> out.println(name + ": visible, but not usable. " + reason));
    }

    public static Map<String, Object> json(Inventory inventory) {
        return Json.document(
                "devices",
                "ports",
                inventory.ports().stream().map(DeviceReport::json).toList(),
                "unusable",
                inventory.unusable().entrySet().stream()
                        .map(each -> Json.object("device", each.getKey(), "reason", each.getValue()))
                        .toList(),
                "problem",
                inventory.problem());
    }

    private static Map<String, Object> json(PortView port) {
        return Json.object(
                "device",
                port.device(),
                "port",
                port.number(),
                "guid",
                guid(port),
                "firmware",
                port.card().firmwareVersion(),
                "state",
                state(port),
                "link_layer",
                port.isEthernet() ? "ethernet" : "infiniband",
                "gbps",
                port.link().gigabitsPerSecond(),
                "lid",
                port.link().lid(),
                "mtu",
                port.link().activeMtu().bytes(),
                "netdevs",
                port.netdevs(),
                "bond",
                port.bond(),
                "numa_node",
                port.card().numaNode().orElse(-1),
                "gids",
                port.gids().stream()
                        .map(gid -> Json.object(
                                "index",
                                gid.index(),
                                "version",
                                version(gid),
                                "address",
                                gid.gid().toString(),
                                "netdev",
                                gid.netdev().orElse(""),
                                "usable",
                                gid.usable(),
                                "preferred",
                                isChosen(port, gid)))
                        .toList());
    }

    private static boolean isChosen(PortView port, GidEntry gid) {
        return gid.usable()
                && port.preferred().filter(best -> best.index() == gid.index()).isPresent();
    }

    private static String state(PortView port) {
        return port.link().state().name().toLowerCase(Locale.ROOT);
    }

    private static String guid(PortView port) {
        return HexFormat.of().toHexDigits(port.card().nodeGuid()).replaceAll("(....)(?!$)", "$1:");
    }

    private static String version(GidEntry gid) {
        return switch (gid.type()) {
            case INFINIBAND -> "InfiniBand";
            case ROCE_V1 -> "RoCE v1";
            case ROCE_V2 -> "RoCE v2";
        };
    }
}
