package io.verbs4j.perf.inspect;

import io.verbs4j.GidEntry;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.support.Documents;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;

/**
 * The output of {@code verbs4j devices}. The components are the keys of its JSON, in order, and scripts depend on them.
 *
 * @param problem why there are no ports; the format has an empty string if there are some
 */
public record DevicesDocument(
        String kind, int formatVersion, List<PortRow> ports, List<Unusable> unusable, String problem) {
    static final String ETHERNET = "ethernet";

    /**
     * One port.
     *
     * @param bond empty if the port's interface has nothing to do with a bond
     * @param numaNode -1 if it is unknown
     */
    public record PortRow(
            String device,
            int port,
            String guid,
            String firmware,
            String state,
            String linkLayer,
            double gbps,
            int lid,
            int mtu,
            List<String> netdevs,
            String bond,
            int numaNode,
            List<GidRow> gids) {}

    /**
     * One entry of a port's GID table.
     *
     * @param netdev empty if the entry has no network interface in this network namespace
     * @param preferred whether a tool uses this entry by default
     */
    public record GidRow(int index, String version, String address, String netdev, boolean usable, boolean preferred) {}

    /** A device that is visible but cannot be opened. */
    public record Unusable(String device, String reason) {}

    public static DevicesDocument of(Inventory inventory) {
        return new DevicesDocument(
                "devices",
                Documents.VERSION,
                inventory.ports().stream().map(DevicesDocument::rowOf).toList(),
                inventory.unusable().entrySet().stream()
                        .map(device -> new Unusable(device.getKey(), device.getValue()))
                        .toList(),
                inventory.whyNoPorts().orElse(""));
    }

    private static PortRow rowOf(PortView port) {
        return new PortRow(
                port.device(),
                port.number(),
                formatGuid(port.card().nodeGuid()),
                port.card().firmwareVersion(),
                port.link().state().name().toLowerCase(Locale.ROOT),
                port.isEthernet() ? ETHERNET : "infiniband",
                port.link().gigabitsPerSecond(),
                port.link().lid(),
                port.link().activeMtu().bytes(),
                port.netdevs(),
                port.bond().orElse(""),
                port.card().numaNode().orElse(-1),
                port.gids().stream().map(gid -> rowOf(port, gid)).toList());
    }

    private static GidRow rowOf(PortView port, GidEntry gid) {
        String version = switch (gid.type()) {
            case INFINIBAND -> "InfiniBand";
            case ROCE_V1 -> "RoCE v1";
            case ROCE_V2 -> "RoCE v2";
        };
        boolean preferred = gid.usable()
                && port.preferred().filter(best -> best.index() == gid.index()).isPresent();
        return new GidRow(
                gid.index(), version, gid.gid().toString(), gid.netdev().orElse(""), gid.usable(), preferred);
    }

    /** Writes four groups of four hexadecimal digits, as {@code ibv_devinfo} does. */
    private static String formatGuid(long guid) {
        return HexFormat.of().toHexDigits(guid).replaceAll("(....)(?!$)", "$1:");
    }
}
