package io.verbs4j.internal.ports;

import io.verbs4j.DeviceAttributes;
import io.verbs4j.GidEntry;
import io.verbs4j.Gpu;
import io.verbs4j.LinkLayer;
import io.verbs4j.Port;
import io.verbs4j.PortAttributes;
import io.verbs4j.PortState;
import io.verbs4j.internal.runtime.SystemFiles;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads what the rules for ports ask about from this host's devices and from sysfs. */
public final class HostPorts {
    private static final Path SYSFS = Path.of("/sys");

    private HostPorts() {}

    /** Returns a port's traits now. Its addresses are those that this network namespace can use, the best first. */
    public static PortTraits traitsOf(Port port) {
        PortAttributes attributes = port.attributes();
        boolean active = attributes.state() == PortState.ACTIVE;
        List<PortAddress> addresses = active && attributes.requiresGid()
                ? port.gids().stream()
                        .filter(entry -> entry.index() <= PortAddress.MAX_INDEX && entry.usable())
                        .map(PortAddress::of)
                        .sorted(PortAddress.BEST_FIRST)
                        .toList()
                : List.of();
        String device = port.device().name();
        DeviceAttributes card = port.device().attributes();
        return new PortTraits(
                device,
                port.number(),
                attributes.linkLayer() == LinkLayer.ETHERNET ? "RoCE" : "InfiniBand",
                active && (!attributes.requiresGid() || !addresses.isEmpty()),
                active ? port.totalGigabitsPerSecond() : attributes.gigabitsPerSecond(),
                card.vendorId() + ":" + card.partId(),
                pciAddressOf(functionOf(device)),
                addresses,
                active
                        ? port.partitionKeys().stream()
                                .filter(key -> (key & ~Partitions.FULL_MEMBER) != 0)
                                .toList()
                        : List.of());
    }

    /** Returns how many links a port has: those of its bond, or 1. */
    public static int membersOf(Port port) {
        double each = port.attributes().gigabitsPerSecond();
        long named = port.preferredGid().flatMap(GidEntry::netdev).stream()
                .map(netdev -> SystemFiles.text(SYSFS.resolve("class/net/" + netdev + "/bonding/slaves")))
                .mapToLong(members -> members.split(" ", -1).length)
                .sum();
        return (int) Math.max(Math.max(1, named), each > 0 ? Math.round(port.totalGigabitsPerSecond() / each) : 1);
    }

    public static PcieDistance distanceBetween(Gpu gpu, String device) {
        return PcieDistance.between(SYSFS.resolve("bus/pci/devices/" + gpu.pciAddress()), functionOf(device));
    }

    /**
     * Keeps one port for each cable, since a card and its virtual functions share theirs. A usable port is preferred, and then
     * the card's own. The result has the usable ports first, and the fastest first among those.
     */
    public static List<PortTraits> onePerCable(List<PortTraits> ports) {
        Map<String, PortTraits> byCable = new LinkedHashMap<>();
        ports.stream()
                .sorted(Comparator.comparing((PortTraits port) -> !port.usable())
                        .thenComparing(port -> !parentOf(port).isEmpty()))
                .forEach(port -> byCable.putIfAbsent(cableOf(port), port));
        return ports.stream()
                .filter(byCable::containsValue)
                .sorted(Comparator.comparing((PortTraits port) -> !port.usable())
                        .thenComparingDouble(port -> -port.gbps()))
                .toList();
    }

    private static String cableOf(PortTraits port) {
        String parent = parentOf(port);
        String card = parent.isEmpty() ? port.pciAddress() : parent;
        return (card.isEmpty() ? port.device() : card) + "/" + port.port();
    }

    /** Returns the PCI address of a virtual function's card, or nothing. */
    private static String parentOf(PortTraits port) {
        return pciAddressOf(functionOf(port.device()).resolve("physfn"));
    }

    private static Path functionOf(String device) {
        return SYSFS.resolve("class/infiniband/" + device + "/device");
    }

    private static String pciAddressOf(Path function) {
        List<Path> path = PcieDistance.pathFromRootComplex(function);
        return path.isEmpty() ? "" : String.valueOf(path.getLast().getFileName());
    }
}
