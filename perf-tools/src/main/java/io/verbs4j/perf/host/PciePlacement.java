package io.verbs4j.perf.host;

import io.verbs4j.Gpu;
import io.verbs4j.perf.support.Assignment;
import io.verbs4j.perf.support.Diagnostics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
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

    /**
     * Gives each NIC a GPU, so that they are as close as can be and no GPU has more NICs than it must. Returns for each
     * NIC its GPU's position in the list.
     */
    public int[] assignGpus(List<String> gpuAddresses, List<String> nics) {
        int gpus = gpuAddresses.size();
        int nicsPerGpu = Math.ceilDiv(nics.size(), gpus);
        int[] places = Assignment.best(nics.size(), gpus * nicsPerGpu, (nic, place) -> {
            String gpu = gpuAddresses.get(place % gpus);
            int fartherDistances =
                    EnumSet.range(between(gpu, nics.get(nic)), Distance.UNKNOWN).size() - 1;
            int nearness = fartherDistances * 16 + sharedBridges(gpu, nics.get(nic));
            // Among equals, a GPU's first place goes before any GPU's second.
            return nearness * (nicsPerGpu + 1) + nicsPerGpu - place / gpus;
        });
        return Arrays.stream(places).map(place -> place % gpus).toArray();
    }

    /** Returns whether an NVIDIA GPU is on the PCI bus, whether or not its driver works. */
    public boolean hasGpu() {
        return Linux.list(sys.resolve("bus/pci/devices")).stream()
                .map(this::gpuDirectory)
                .anyMatch(device -> Linux.read(device.resolve("vendor")).equals("0x10de")
                        && Linux.read(device.resolve("class")).startsWith("0x03"));
    }

    private int sharedBridges(String gpuAddress, String nic) {
        List<Path> toCard = pathFromRootComplex(cardDirectory(nic));
        return (int) pathFromRootComplex(gpuDirectory(gpuAddress)).stream()
                .filter(toCard::contains)
                .count();
    }

    /** Returns the directories in sysfs of the bridges above a GPU and above a NIC, each once. */
    public List<Path> bridgesAbove(String gpuAddress, String nic) {
        return Stream.of(gpuDirectory(gpuAddress), cardDirectory(nic))
                .map(PciePlacement::pathFromRootComplex)
                .flatMap(path ->
                        path.stream().limit(Math.max(0, path.size() - 1)).skip(1))
                .distinct()
                .toList();
    }

    private Path gpuDirectory(String address) {
        return sys.resolve("bus/pci/devices").resolve(address);
    }

    /** Returns the directory in sysfs of the PCI device behind an RDMA device. */
    public Path cardDirectory(String nic) {
        return Linux.rdmaDevices(sys).resolve(nic).resolve("device");
    }

    /** Returns the port that is closest to a GPU, and the first of equals. */
    public Optional<PortInfo> closestPort(List<PortInfo> ports, Gpu gpu) {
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
        Path gpu = gpuDirectory(gpuAddress);
        Path card = cardDirectory(nic);
        List<Path> one = pathFromRootComplex(gpu);
        List<Path> other = pathFromRootComplex(card);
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

    /** Returns the directories of the root complex, each bridge and the device, or none if the device is not on PCI. */
    static List<Path> pathFromRootComplex(Path device) {
        try {
            return Stream.iterate(device.toRealPath(), Objects::nonNull, Path::getParent).toList().reversed().stream()
                    .dropWhile(directory ->
                            !String.valueOf(directory.getFileName()).matches("pci\\p{XDigit}+:\\p{XDigit}+"))
                    .toList();
        } catch (IOException absent) {
            return List.of();
        }
    }
}
