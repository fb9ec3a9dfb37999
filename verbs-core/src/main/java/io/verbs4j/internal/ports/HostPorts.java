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
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Reads what the rules for ports ask about from this host's devices and from sysfs. */
public final class HostPorts {
    private static final Path SYSFS = Path.of("/sys");

    private HostPorts() {}

    /** Returns a port's traits now. Its addresses are those that this network namespace can use, the best first. */
    public static PortTraits traitsOf(Port port) {
        PortAttributes attributes = port.attributes();
        boolean active = attributes.state() == PortState.ACTIVE;
        List<PortAddress> addresses = active && attributes.requiresGid()
                ? GidOrder.usableBestFirst(port.gids()).stream()
                        .map(PortAddress::of)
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
                parentOf(device).isEmpty() ? pciAddressOf(functionOf(device)) : parentOf(device),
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
     * Returns the ports in the order of preference: the usable ones first, and the fastest first among those. A card and its virtual
     * functions share a cable, so only one of them is kept, the card's own if that is usable. Another is added at the end only if it
     * is in a partition or a subnet that those before it are not in.
     */
    public static List<PortTraits> worthUsing(List<PortTraits> ports) {
        Map<String, Set<Object>> networksByCable = new HashMap<>();
        Set<PortTraits> firsts = new HashSet<>();
        List<PortTraits> others = new ArrayList<>();
        ports.stream()
                .sorted(Comparator.comparing((PortTraits port) -> !port.usable())
                        .thenComparing(port -> !parentOf(port.device()).isEmpty()))
                .forEach(port -> {
                    boolean isFirst = !networksByCable.containsKey(port.cable());
                    Set<Object> networks = networksByCable.computeIfAbsent(port.cable(), _ -> new HashSet<>());
                    boolean isNew = networks.addAll(port.partitions());
                    isNew |= networks.addAll(
                            port.addresses().stream().map(PortAddress::subnet).toList());
                    if (isFirst) {
                        firsts.add(port);
                    } else if (isNew && port.usable()) {
                        others.add(port);
                    }
                });
        return Stream.concat(ports.stream().filter(firsts::contains), others.stream())
                .sorted(Comparator.comparing((PortTraits port) -> !port.usable())
                        .thenComparing(others::contains)
                        .thenComparingDouble(port -> -port.gbps()))
                .toList();
    }

    /** Returns the PCI address of a virtual function's card, or nothing. */
    private static String parentOf(String device) {
        return pciAddressOf(functionOf(device).resolve("physfn"));
    }

    private static Path functionOf(String device) {
        return SYSFS.resolve("class/infiniband/" + device + "/device");
    }

    private static String pciAddressOf(Path function) {
        List<Path> path = PcieDistance.pathFromRootComplex(function);
        return path.isEmpty() ? "" : String.valueOf(path.getLast().getFileName());
    }
}
