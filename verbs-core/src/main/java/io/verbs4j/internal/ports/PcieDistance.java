package io.verbs4j.internal.ports;

import io.verbs4j.internal.runtime.SystemFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** How far apart two devices are in the PCIe topology. The constants are ordered from the best to the worst for GPUDirect. */
public enum PcieDistance {
    SAME_SWITCH("under the same PCIe switch"),
    SAME_ROOT_COMPLEX("on the same PCIe root complex"),
    SAME_SOCKET("on different PCIe root complexes of one NUMA node"),
    ACROSS_SOCKETS("on different sockets or NUMA nodes"),
    UNKNOWN("placed in a way that sysfs does not show");

    private final String phrase;

    PcieDistance(String phrase) {
        this.phrase = phrase;
    }

    /** Returns words that follow "The two are". */
    public String phrase() {
        return phrase;
    }

    /** Returns 0 for the best, and one more for each that follows. */
    @SuppressWarnings("EnumOrdinal") // The order is the meaning.
    public int rank() {
        return ordinal();
    }

    /** Returns the distance between the PCI devices that have these directories in sysfs. */
    public static PcieDistance between(Path device, Path otherDevice) {
        List<Path> one = pathFromRootComplex(device);
        List<Path> other = pathFromRootComplex(otherDevice);
        if (one.size() < 2 || other.size() < 2) {
            return UNKNOWN;
        }
        if (one.getFirst().equals(other.getFirst())) {
            // Two devices below one root port have a switch between them.
            return one.get(1).equals(other.get(1)) ? SAME_SWITCH : SAME_ROOT_COMPLEX;
        }
        String node = SystemFiles.text(device.resolve("numa_node"));
        String otherNode = SystemFiles.text(otherDevice.resolve("numa_node"));
        // The kernel says -1 where it knows no node.
        if (!node.matches("\\d+") || !otherNode.matches("\\d+")) {
            return UNKNOWN;
        }
        return node.equals(otherNode) ? SAME_SOCKET : ACROSS_SOCKETS;
    }

    /** Returns the directories of the root complex, each bridge and the device, or none if the device is not on PCI. */
    public static List<Path> pathFromRootComplex(Path device) {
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
