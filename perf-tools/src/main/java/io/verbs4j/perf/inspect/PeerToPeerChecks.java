package io.verbs4j.perf.inspect;

import io.verbs4j.internal.ports.PcieDistance;
import io.verbs4j.perf.host.Linux;
import io.verbs4j.perf.host.PciePlacement;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Phrases;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Checks the two settings that send traffic between a NIC and a GPU through the CPU's root complex, where it is slow or
 * fails: PCIe Access Control Services (ACS) and address translation by the IOMMU.
 */
final class PeerToPeerChecks {
    private static final int FIRST_EXTENDED_CAPABILITY = 0x100;
    private static final int CONFIGURATION_BYTES = 4096;
    private static final int ACS_CAPABILITY = 0x000d;
    private static final int ACS_CONTROL_OFFSET = 6;

    /** The bits that redirect peer-to-peer requests and completions upstream. */
    private static final int ACS_REDIRECTS = 0x0004 | 0x0008;

    private final PciePlacement placement;
    private final Set<Path> switchPorts = new LinkedHashSet<>();
    private final Set<String> translatedNics = new LinkedHashSet<>();

    PeerToPeerChecks(PciePlacement placement) {
        this.placement = placement;
    }

    void add(String gpuAddress, String nic) {
        if (placement.between(gpuAddress, nic) == PcieDistance.SAME_SWITCH) {
            // The first bridge is the root port, which traffic within a switch does not pass.
            placement.bridgesAbove(gpuAddress, nic).stream().skip(1).forEach(switchPorts::add);
        }
        // The other types are identity, which is pass-through, and unmanaged.
        if (Linux.read(placement.cardDirectory(nic).resolve("iommu_group/type")).startsWith("DMA")) {
            translatedNics.add(nic);
        }
    }

    List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        List<String> redirecting = new ArrayList<>();
        boolean readable = !switchPorts.isEmpty();
        for (Path bridge : switchPorts) {
            ByteBuffer configuration = configuration(bridge);
            readable &= configuration.limit() == CONFIGURATION_BYTES;
            if (configuration.limit() == CONFIGURATION_BYTES && (acsControl(configuration) & ACS_REDIRECTS) != 0) {
                redirecting.add(String.valueOf(bridge.getFileName()));
            }
        }
        if (!redirecting.isEmpty()) {
            findings.add(Finding.warn(
                    "ACS",
                    "ACS on the PCIe switch ports " + Phrases.list(redirecting)
                            + " redirects traffic between GPU and NIC"
                            + " through the CPU, which slows or breaks GPUDirect. On bare metal, turn it off in the BIOS or"
                            + " with setpci."));
        } else if (readable) {
            findings.add(Finding.pass("ACS", "No PCIe switch between a GPU and its NIC redirects their traffic."));
        }
        if (!translatedNics.isEmpty()) {
            findings.add(Finding.warn(
                    "IOMMU",
                    "The IOMMU translates the addresses of " + Phrases.list(List.copyOf(translatedNics))
                            + ", which can slow or break GPUDirect. On bare metal, boot with iommu=pt."));
        }
        return findings;
    }

    /** Without CAP_SYS_ADMIN the kernel gives only the first 64 bytes. */
    private static ByteBuffer configuration(Path bridge) {
        try {
            return ByteBuffer.wrap(Files.readAllBytes(bridge.resolve("config"))).order(ByteOrder.LITTLE_ENDIAN);
        } catch (IOException unreadable) {
            return ByteBuffer.allocate(0);
        }
    }

    /** Follows the list of extended capabilities, each of which starts with its number and the offset of the next. */
    private static int acsControl(ByteBuffer configuration) {
        BitSet visited = new BitSet();
        int offset = FIRST_EXTENDED_CAPABILITY;
        while (offset >= FIRST_EXTENDED_CAPABILITY
                && offset + Long.BYTES <= CONFIGURATION_BYTES
                && !visited.get(offset)) {
            visited.set(offset);
            int header = configuration.getInt(offset);
            if ((header & 0xffff) == ACS_CAPABILITY) {
                return configuration.getShort(offset + ACS_CONTROL_OFFSET);
            }
            offset = header >>> 20 & ~3;
        }
        return 0;
    }
}
