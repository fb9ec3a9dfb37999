package io.verbs4j.check.doctor;

import io.verbs4j.check.checks.Host;
import io.verbs4j.check.json.DoctorDocument;
import io.verbs4j.internal.ports.PcieDistance;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Phrases;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The ports that NCCL should use.
 *
 * @param hca the value of NCCL_IB_HCA; null if no port is fit
 * @param gidIndex the GID index of those ports; null unless they use RoCE and all have the same
 * @param notes a sentence for each port that is left out, and one about the GID index
 */
public record NcclAdvice(@Nullable String hca, @Nullable String gidIndex, List<String> notes) {
    /** The ports that are still candidates, and the reason for each that no longer is. */
    private record Shortlist(List<PortInfo> ports, List<String> notes) {
        /** Applies a test, unless no port would pass it. */
        void keep(Predicate<PortInfo> test, Function<PortInfo, String> whyNot) {
            if (ports.stream().anyMatch(test)) {
                ports.stream()
                        .filter(test.negate())
                        .forEach(port -> notes.add(port.name() + " is left out, since it " + whyNot.apply(port) + "."));
                ports.removeIf(test.negate());
            }
        }
    }

    /** Prints the settings as commands for a shell. */
    public void print(PrintStream out) {
        if (hca != null) {
            out.println("For NCCL:");
            out.println("  export " + DoctorDocument.NcclVariables.HCA + "='" + hca.replace("'", "'\\''") + "'");
            notes.forEach(note -> out.println("  # " + note));
        }
    }

    /** Chooses among the ports of a host that has been examined. */
    public static NcclAdvice of(Host host) {
        List<PortInfo> working = host.workingPorts();
        // On EFA, NCCL goes through AWS's plugin and libfabric, which ignore this variable.
        if (working.stream().allMatch(PortInfo::isEfa) || host.lacksFastPorts()) {
            return new NcclAdvice(null, null, List.of());
        }
        Shortlist list = new Shortlist(new ArrayList<>(host.inventory.ports()), new ArrayList<>());
        list.keep(PortInfo::isUsable, PortInfo::whyUnusable);
        list.keep(working::contains, _ -> "failed the transfer");
        list.keep(port -> !port.isEfa(), _ -> "is an EFA, which NCCL reaches through AWS's plugin");
        Map<String, PortInfo> firstOnWire = new HashMap<>();
        list.ports.stream()
                .sorted(Comparator.comparing(PortInfo::isVirtualFunction))
                .forEach(port -> firstOnWire.putIfAbsent(port.wire(), port));
        list.keep(
                port -> port.equals(firstOnWire.get(port.wire())),
                port -> "shares its wire with "
                        + firstOnWire.getOrDefault(port.wire(), port).name());
        double top = working.stream()
                .filter(port -> !port.isEfa())
                .mapToDouble(PortInfo::rate)
                .max()
                .orElseThrow();
        list.keep(
                port -> port.rate() == top,
                port -> "runs at " + Phrases.gbps(port.rate()) + ", not " + Phrases.gbps(top));
        list.keep(
                port -> host.gpus().stream()
                        .anyMatch(gpu ->
                                host.placement.between(gpu.pciAddress(), port.device()) == PcieDistance.SAME_SWITCH),
                _ -> "shares no PCIe switch with a GPU, and so probably serves storage");
        boolean ethernet = 2 * list.ports.stream().filter(PortInfo::isEthernet).count() > list.ports.size();
        list.keep(
                port -> port.isEthernet() == ethernet,
                _ -> "uses " + (ethernet ? "InfiniBand" : "RoCE")
                        + ", and NCCL needs all its ports to have one link layer");

        List<String> indices = list.ports.stream()
                .filter(PortInfo::isEthernet)
                .map(port -> Integer.toString(port.preferredGid().orElseThrow().index()))
                .distinct()
                .toList();
        if (indices.size() == 1) {
            list.notes.add(
                    "NCCL 2.21 and later choose the GID themselves. Only an older one needs to be given GID index "
                            + indices.getFirst() + ".");
        }
        // The leading = asks NCCL for exact names. Without it, mlx5_1 would match mlx5_10 too.
        return new NcclAdvice(
                list.ports.stream()
                        .map(port -> port.device() + ":" + port.port())
                        .collect(Collectors.joining(",", "=", "")),
                indices.size() == 1 ? indices.getFirst() : null,
                list.notes);
    }
}
