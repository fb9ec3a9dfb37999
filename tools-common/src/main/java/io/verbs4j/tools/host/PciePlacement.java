package io.verbs4j.tools.host;

import io.verbs4j.Gpu;
import io.verbs4j.GpuVendor;
import io.verbs4j.internal.ports.Assignment;
import io.verbs4j.internal.ports.PcieDistance;
import io.verbs4j.tools.support.Diagnostics;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds how far apart GPUs and NICs are in the PCIe topology, which limits the bandwidth of GPUDirect RDMA.
 *
 * @param sys where sysfs is mounted
 * @param dataDirect the directory of each NIC's Data Direct function, which is then where that NIC counts as being
 */
public record PciePlacement(Path sys, Map<String, Path> dataDirect) {
    private static final Pattern ADDRESS = Pattern.compile("\\p{XDigit}{4,}:\\p{XDigit}{2}:\\p{XDigit}{2}\\.[0-7]");

    public PciePlacement(Path sys) {
        this(sys, Map.of());
    }

    /** Returns whether a GPU of NVIDIA's or AMD's lies below the root port of a NIC. */
    boolean isBesideGpu(String nic) {
        List<Path> path = PcieDistance.pathFromRootComplex(cardDirectory(nic));
        return path.size() > 3 && leadsToGpu(path.get(1));
    }

    /** The classes are those of displays and of accelerators. */
    private static boolean leadsToGpu(Path device) {
        return (Linux.read(device.resolve("vendor")).matches("0x10de|0x1002")
                        && Linux.read(device.resolve("class")).matches("0x(03|12).*"))
                || Linux.list(device).stream()
                        .filter(ADDRESS.asMatchPredicate())
                        .map(device::resolve)
                        .anyMatch(PciePlacement::leadsToGpu);
    }

    /** Says where the two are, and warns if one of the other NICs is active and closer. */
    public void report(Gpu gpu, String nic, List<String> allNics, Diagnostics diagnostics) {
        PcieDistance distance = between(gpu.pciAddress(), nic);
        diagnostics.note(gpu + " and " + nic + " are " + distance.phrase() + ".");
        closer(gpu.pciAddress(), nic, allNics)
                .ifPresent(other -> diagnostics.warn(other + " is closer to that GPU: they are "
                        + between(gpu.pciAddress(), other).phrase() + ". Pass -d " + other + " for full speed."));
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
                    PcieDistance.UNKNOWN.rank() - between(gpu, nics.get(nic)).rank();
            int nearness = fartherDistances * 16 + sharedBridges(gpu, nics.get(nic));
            // Among equals, a GPU's first place goes before any GPU's second.
            return nearness * (nicsPerGpu + 1) + nicsPerGpu - place / gpus;
        });
        return Arrays.stream(places).map(place -> place % gpus).toArray();
    }

    /** Returns whether a GPU of this vendor is on the PCI bus, whether or not its driver works. A display of AMD's may be part of the CPU, and does not count. */
    public boolean hasGpu(GpuVendor vendor) {
        boolean amd = vendor == GpuVendor.AMD;
        return Linux.list(sys.resolve("bus/pci/devices")).stream()
                .map(this::gpuDirectory)
                .anyMatch(device -> Linux.read(device.resolve("vendor")).equals(amd ? "0x1002" : "0x10de")
                        && Linux.read(device.resolve("class")).matches(amd ? "0x(0380|12).*" : "0x03.*"));
    }

    private int sharedBridges(String gpuAddress, String nic) {
        List<Path> toCard = PcieDistance.pathFromRootComplex(cardDirectory(nic));
        return (int) PcieDistance.pathFromRootComplex(gpuDirectory(gpuAddress)).stream()
                .filter(toCard::contains)
                .count();
    }

    /** Returns the directories in sysfs of the bridges above a GPU and above a NIC, each once. */
    public List<Path> bridgesAbove(String gpuAddress, String nic) {
        return Stream.of(gpuDirectory(gpuAddress), cardDirectory(nic))
                .map(PcieDistance::pathFromRootComplex)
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
        return dataDirect.getOrDefault(nic, Linux.rdmaDevices(sys).resolve(nic).resolve("device"));
    }

    /** Returns the port that is closest to a GPU, and the first of equals. */
    public Optional<PortInfo> closestPort(List<PortInfo> ports, Gpu gpu) {
        return ports.stream().min(Comparator.comparing(port -> between(gpu.pciAddress(), port.device())));
    }

    /** Returns the active NIC that is closest to a GPU, if it is known to be closer than the given NIC. */
    Optional<String> closer(String gpuAddress, String nic, List<String> allNics) {
        PcieDistance present = between(gpuAddress, nic);
        return allNics.stream()
                .filter(other -> present != PcieDistance.UNKNOWN
                        && between(gpuAddress, other).compareTo(present) < 0)
                .filter(other -> Linux.read(
                                Linux.rdmaDevices(sys).resolve(other).resolve("ports/1/state"))
                        .contains("ACTIVE"))
                .min(Comparator.comparing(other -> between(gpuAddress, other)));
    }

    /** Returns the distance between the GPU at a PCI address and the RDMA device with a name such as mlx5_0. */
    public PcieDistance between(String gpuAddress, String nic) {
        return PcieDistance.between(gpuDirectory(gpuAddress), cardDirectory(nic));
    }
}
