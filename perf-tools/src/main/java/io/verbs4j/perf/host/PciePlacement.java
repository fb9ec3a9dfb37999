package io.verbs4j.perf.host;

import io.verbs4j.Gpu;
import io.verbs4j.perf.support.Diagnostics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** How a GPU and a NIC lie on the PCIe tree, from sysfs. */
public record PciePlacement(Path sys) {
    /** From the best to the worst for GPUDirect. */
    public enum Distance {
        SAME_SWITCH("under the same PCIe switch"),
        SAME_ROOT_COMPLEX("on the same PCIe root complex"),
        SAME_SOCKET("on different PCIe root complexes of one NUMA node"),
        ACROSS_SOCKETS("on different sockets or NUMA nodes"),
        UNKNOWN("placed in a way that sysfs does not show");

        private final String phrase;

        Distance(String phrase) {
            this.phrase = phrase;
        }
    }

    /** Says where the two are, and warns if one of the other NICs is active and closer. */
    public void report(Gpu gpu, String nic, List<String> allNics, Diagnostics diagnostics) {
        Distance distance = between(gpu.pciAddress(), nic);
        diagnostics.note(gpu + " and " + nic + " are " + distance.phrase + ".");
        closer(gpu.pciAddress(), nic, allNics)
                .ifPresent(other -> diagnostics.warn(other + " is closer to that GPU: they are "
                        + between(gpu.pciAddress(), other).phrase + ". Pass -d " + other + " for full speed."));
    }

    public Optional<String> closer(String gpu, String nic, List<String> allNics) {
        Distance present = between(gpu, nic);
        return allNics.stream()
                .filter(other ->
                        present != Distance.UNKNOWN && between(gpu, other).compareTo(present) < 0)
                .filter(other -> Linux.read(
                                sys.resolve("class/infiniband").resolve(other).resolve("ports/1/state"))
                        .contains("ACTIVE"))
                .min(Comparator.comparing(other -> between(gpu, other)));
    }

    public Distance between(String gpuAddress, String nic) {
        Path gpu = sys.resolve("bus/pci/devices").resolve(gpuAddress);
        Path card = sys.resolve("class/infiniband").resolve(nic).resolve("device");
        List<String> one = branch(gpu);
        List<String> other = branch(card);
        if (one.size() < 2 || other.size() < 2) {
            return Distance.UNKNOWN;
        }
        if (one.getFirst().equals(other.getFirst())) {
            // Two devices below one root port have a switch between them.
            return one.get(1).equals(other.get(1)) ? Distance.SAME_SWITCH : Distance.SAME_ROOT_COMPLEX;
        }
        String node = Linux.read(gpu.resolve("numa_node"));
        String otherNode = Linux.read(card.resolve("numa_node"));
        if (!node.matches("[0-9]+") || !otherNode.matches("[0-9]+")) {
            return Distance.UNKNOWN;
        }
        return node.equals(otherNode) ? Distance.SAME_SOCKET : Distance.ACROSS_SOCKETS;
    }

    /** The root complex, then each bridge, then the device; empty if it is not on PCI. */
    private static List<String> branch(Path device) {
        try {
            return Stream.of(device.toRealPath().toString().split("/", -1))
                    .dropWhile(name -> !name.matches("pci\\p{XDigit}+:\\p{XDigit}+"))
                    .toList();
        } catch (IOException absent) {
            return List.of();
        }
    }
}
