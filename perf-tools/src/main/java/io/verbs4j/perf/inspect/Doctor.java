package io.verbs4j.perf.inspect;

import io.verbs4j.GidEntry;
import io.verbs4j.GidType;
import io.verbs4j.Gpu;
import io.verbs4j.LockedMemory;
import io.verbs4j.PortState;
import io.verbs4j.VerbsException;
import io.verbs4j.cm.ConnectionManager;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PciePlacement;
import io.verbs4j.perf.host.PortChoice;
import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.support.Decimals;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/** {@code verbs4j doctor}: checks what RDMA needs on this host or pod, from the libraries up to a real transfer. */
public final class Doctor {
    /** What {@code verify} needs, with room to spare. */
    private static final long LEAST_LOCKED_BYTES = 4L << 20;

    private final Path sys;
    private final Inventory inventory;
    private final List<Finding> findings = new ArrayList<>();
    private final List<PortView> working = new ArrayList<>();

    public Doctor(Path sys, boolean needsGpu) {
        this.sys = sys;
        inventory = Inventory.take(sys);
        checkLibrariesAndDevices();
        checkLockedMemory();
        findings.addAll(CgroupChecks.ofThisProcess(sys).run());
        inventory.ports().forEach(this::checkPort);
        transfer();
        checkGpus(needsGpu);
    }

    public List<Finding> findings() {
        return findings;
    }

    private void checkLibrariesAndDevices() {
        findings.add(
                inventory.hasLibrary()
                        ? Finding.pass("libibverbs", "It loads.")
                        : Finding.fail("libibverbs", inventory.problem()));
        // A pod often sees every device of its node, but is given only some.
        Finding.Status severity = inventory.ports().isEmpty() ? Finding.Status.FAIL : Finding.Status.WARN;
        inventory
                .unusable()
                .forEach((name, reason) -> findings.add(new Finding(severity, "devices", name + ": " + reason)));
        if (!inventory.ports().isEmpty()) {
            findings.add(Finding.pass(
                    "devices",
                    "A provider and a device node serve "
                            + inventory.ports().stream()
                                    .map(PortView::device)
                                    .distinct()
                                    .collect(Collectors.joining(", "))
                            + "."));
        } else if (inventory.hasLibrary() && inventory.unusable().isEmpty()) {
            findings.add(Finding.fail("devices", inventory.problem()));
        }
        try {
            ConnectionManager.open().close();
            findings.add(Finding.pass("rdma_cm", "librdmacm and its device node work."));
        } catch (VerbsException failure) {
            findings.add(Finding.warn(
                    "rdma_cm",
                    failure.getMessage() + " Only programs that connect by IP address need it; NCCL does not."));
        }
    }

    private void checkLockedMemory() {
        LockedMemory locked = LockedMemory.ofThisProcess();
        OptionalLong limit = locked.limit();
        Finding.Status status = limit.isEmpty()
                ? Finding.Status.PASS
                : limit.getAsLong() < LEAST_LOCKED_BYTES ? Finding.Status.FAIL : Finding.Status.WARN;
        findings.add(new Finding(status, "locked memory", locked.describe()));
    }

    private void checkPort(PortView port) {
        PortState state = port.link().state();
        if (state == PortState.DOWN) {
            // Many hosts have a spare port.
            findings.add(new Finding(
                    inventory.active().isEmpty() ? Finding.Status.FAIL : Finding.Status.WARN,
                    "port",
                    PortChoice.fault(port.name(), port.link())));
            return;
        }
        if (state != PortState.ACTIVE) {
            findings.add(Finding.fail("subnet manager", PortChoice.fault(port.name(), port.link())));
            return;
        }
        findings.add(Finding.pass(
                "port",
                port.name() + " is active at " + Decimals.plain(port.link().gigabitsPerSecond()) + " Gb/s, with MTU "
                        + port.link().activeMtu().bytes() + "."));
        if (!port.isEthernet()) {
            findings.add(Finding.pass(
                    "subnet manager", port.name() + " has LID " + port.link().lid() + "."));
        } else if (!port.isAddressable()) {
            findings.add(
                    Finding.warn(
                            "GID",
                            port.name()
                                    + " has no GID that is usable in this network namespace, so peers cannot reach it."
                                    + " Attach an interface with macvlan, host-device or SR-IOV, or use the host's network, and give it an IP address."));
        } else {
            GidEntry gid = port.preferred().orElseThrow();
            findings.add(
                    gid.type() == GidType.ROCE_V2 && !gid.gid().toString().startsWith("fe80:")
                            ? Finding.pass("GID", port.name() + " has " + gid + ".")
                            : Finding.warn(
                                    "GID",
                                    port.name() + " has only " + gid
                                            + ", which no router carries. Give its interface an IP address, and enable RoCE v2."));
        }
    }

    private void transfer() {
        // The ports of other pods on this node show too, and fail for that reason alone.
        boolean anyOurs = inventory.active().stream().anyMatch(PortView::isAddressable);
        for (PortView port : inventory.active()) {
            Finding finding = Loopback.check("transfer", port, null);
            boolean passed = finding.status() == Finding.Status.PASS;
            findings.add(
                    passed || port.isAddressable() || !anyOurs
                            ? finding
                            : Finding.warn(finding.check(), finding.detail()));
            if (passed && port.isAddressable()) {
                working.add(port);
            }
        }
        if (inventory.active().isEmpty()) {
            findings.add(Finding.fail(
                    "transfer",
                    "There is no usable, active port, so nothing was transferred. Cure the failures above."));
        }
    }

    private void checkGpus(boolean needed) {
        Finding.Status ifUnchecked = needed ? Finding.Status.FAIL : Finding.Status.WARN;
        try {
            Gpu.at(0);
        } catch (VerbsException none) {
            findings.add(new Finding(ifUnchecked, "GPUDirect", "It was not checked. " + none.getMessage()));
            return;
        }
        PciePlacement placement = new PciePlacement(sys);
        for (Gpu gpu : Gpu.list()) {
            findings.add(working.stream()
                    .min(Comparator.comparing(port -> placement.between(gpu.pciAddress(), port.device())))
                    .map(port -> Loopback.check("GPUDirect", port, gpu))
                    .orElse(new Finding(
                            ifUnchecked,
                            "GPUDirect",
                            gpu + " was not checked, since no port works and has an address.")));
        }
    }

    /** The ports that work, for NCCL; and their GID index, if it is the same on all. */
    public Map<String, String> ncclSettings() {
        Map<String, String> settings = new LinkedHashMap<>();
        double fastest = working.stream()
                .mapToDouble(port -> port.link().gigabitsPerSecond())
                .max()
                .orElse(0);
        // A slower port is usually the management network's.
        List<PortView> best = working.stream()
                .filter(port -> port.link().gigabitsPerSecond() == fastest)
                .toList();
        if (!best.isEmpty()) {
            // The leading = asks for exact names, or mlx5_1 would match mlx5_10 too.
            settings.put(
                    "NCCL_IB_HCA",
                    best.stream()
                            .map(port -> port.device() + ":" + port.number())
                            .collect(Collectors.joining(",", "=", "")));
        }
        List<Integer> indices = best.stream()
                .filter(PortView::isEthernet)
                .map(port -> port.preferred().orElseThrow().index())
                .distinct()
                .toList();
        if (indices.size() == 1) {
            settings.put("NCCL_IB_GID_INDEX", indices.getFirst().toString());
        }
        return settings;
    }
}
