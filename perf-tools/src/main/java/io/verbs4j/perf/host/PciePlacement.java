package io.verbs4j.perf.host;

import io.verbs4j.Gpu;
import io.verbs4j.perf.support.Diagnostics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * Finds how far apart GPUs and NICs are in the PCIe topology, which limits the bandwidth of GPUDirect RDMA.
 *
 * @param sys where sysfs is mounted
 */
public record PciePlacement(Path sys) {
    /** The constants are ordered from the best to the worst for GPUDirect. */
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

    /** Returns the GPU that is closest to a NIC, and the first of equals. */
    public Optional<Gpu> closestGpu(List<Gpu> gpus, String nic) {
        return gpus.stream().min(Comparator.comparing(gpu -> between(gpu.pciAddress(), nic)));
    }

    /** Returns the port that is closest to a GPU, and the first of equals. */
    public Optional<PortView> closestPort(List<PortView> ports, Gpu gpu) {
        return ports.stream().min(Comparator.comparing(port -> between(gpu.pciAddress(), port.device())));
    }

    /** Returns the active NIC that is closest to a GPU, if it is known to be closer than the given NIC. */
    Optional<String> closer(String gpuAddress, String nic, List<String> allNics) {
        Distance present = between(gpuAddress, nic);
        return allNics.stream()
                .filter(other -> present != Distance.UNKNOWN
                        && between(gpuAddress, other).compareTo(present) < 0)
                .filter(other -> Linux.read(
                                Linux.rdmaDevices(sys).resolve(other).resolve("ports/1/state"))
                        .contains("ACTIVE"))
                .min(Comparator.comparing(other -> between(gpuAddress, other)));
    }

    /** Returns the distance between the GPU at a PCI address and the RDMA device with a name such as mlx5_0. */
    public Distance between(String gpuAddress, String nic) {
        Path gpu = sys.resolve("bus/pci/devices").resolve(gpuAddress);
        Path card = Linux.rdmaDevices(sys).resolve(nic).resolve("device");
        List<String> one = pathFromRootComplex(gpu);
        List<String> other = pathFromRootComplex(card);
        if (one.size() < 2 || other.size() < 2) {
            return Distance.UNKNOWN;
        }
        if (one.getFirst().equals(other.getFirst())) {
            // Two devices below one root port have a switch between them.
            return one.get(1).equals(other.get(1)) ? Distance.SAME_SWITCH : Distance.SAME_ROOT_COMPLEX;
        }
        OptionalLong node = Linux.readNumber(gpu.resolve("numa_node"));
        OptionalLong otherNode = Linux.readNumber(card.resolve("numa_node"));
        if (node.isEmpty() || otherNode.isEmpty()) {
            return Distance.UNKNOWN;
        }
        return node.equals(otherNode) ? Distance.SAME_SOCKET : Distance.ACROSS_SOCKETS;
    }

    /** Returns the names of the root complex, each bridge and the device, or none if the device is not on PCI. */
    private static List<String> pathFromRootComplex(Path device) {
        try {
            return Stream.of(device.toRealPath().toString().split("/", -1))
                    .dropWhile(name -> !name.matches("pci\\p{XDigit}+:\\p{XDigit}+"))
                    .toList();
        } catch (IOException absent) {
            return List.of();
        }
    }
}
