package io.verbs4j.tools.host;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Recognises the RDMA devices that do not lead to other hosts, or that the tools cannot drive. */
final class OffNetworkDevices {
    /** NVIDIA puts this into the vital product data (VPD) of the bridge to a host's NVSwitches. */
    private static final String SWITCH_MANAGEMENT = "SMDL=SW_MNG";

    /** The VPD is read through a slow register, and its fields are within these first bytes. */
    private static final int VPD_BYTES = 1024;

    private final Path devices;
    private final Map<String, Boolean> markOfSlot = new HashMap<>();

    OffNetworkDevices(Path sys) {
        devices = Linux.rdmaDevices(sys);
    }

    /** Returns a sentence that says why the device is left out, if it is. */
    Optional<String> whyLeftOut(String name) {
        // The kernel gives these their parent's PCI address and no uverbs node.
        if (name.matches("smi.*|.*_smi[0-9]*")) {
            return Optional.of("It only carries subnet management packets for a ConnectX-8 port.");
        }
        if (slotOf(name).filter(this::managesSwitches).isPresent()) {
            return Optional.of("It manages this host's own NVSwitches, and leads to no other host.");
        }
        String nodeType = Linux.read(devices.resolve(name + "/node_type"));
        if (nodeType.endsWith("RNIC")) {
            return Optional.of("It is an iWARP device, which is not supported. verbs4j needs InfiniBand, RoCE or EFA.");
        }
        return Optional.empty();
    }

    /** Only some of the bridge's PCI functions carry the mark, so it counts for the whole slot. */
    private boolean managesSwitches(String slot) {
        return markOfSlot.computeIfAbsent(
                slot,
                _ -> Linux.list(devices).stream()
                        .anyMatch(name -> slotOf(name).equals(Optional.of(slot))
                                && vitalProductData(name).contains(SWITCH_MANAGEMENT)));
    }

    private Optional<String> slotOf(String name) {
        return PcieLink.of(devices.resolve(name + "/device")).map(PcieLink::slot);
    }

    /** Only root may read it. For another user it is empty. The kernel gives up on a card that does not answer. */
    private String vitalProductData(String name) {
        try (InputStream vpd = Files.newInputStream(devices.resolve(name + "/device/vpd"))) {
            return new String(vpd.readNBytes(VPD_BYTES), StandardCharsets.ISO_8859_1);
        } catch (IOException unreadable) {
            return "";
        }
    }
}
