package io.verbs4j.perf.inspect;

import io.verbs4j.Device;
import io.verbs4j.LibraryUnavailableException;
import io.verbs4j.VerbsException;
import io.verbs4j.cm.ConnectionManager;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.host.Selection;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.DriverTask;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Checks that libibverbs loads, that devices can be opened, and that rdma_cm works. */
record DeviceChecks(Inventory inventory, Selection selection) {
    private static final String DEVICES = "devices";

    List<Finding> run() {
        try {
            Device.names();
        } catch (LibraryUnavailableException missing) {
            return List.of(Finding.fail("libibverbs", String.valueOf(missing.getMessage())));
        } catch (VerbsException noDevices) {
            // The inventory has the cause.
        }
        List<Finding> findings = new ArrayList<>(List.of(Finding.pass("libibverbs", "It loads.")));
        findings.addAll(devices());
        findings.add(rdmaCm());
        return findings;
    }

    private List<Finding> devices() {
        List<Finding> findings = new ArrayList<>();
        for (Inventory.Unusable device : inventory.unusable()) {
            // A pod often sees every device of its node but is given only some, so one usable device is enough.
            boolean needed = inventory.ports().isEmpty()
                    || device.stuck()
                    || selection.wanted().contains(device.device());
            findings.add(new Finding(
                    needed ? Finding.Status.FAIL : Finding.Status.WARN,
                    DEVICES,
                    device.device() + ": " + device.reason()));
        }
        if (!inventory.ports().isEmpty()) {
            String names =
                    inventory.ports().stream().map(PortInfo::device).distinct().collect(Collectors.joining(", "));
            findings.add(Finding.pass(DEVICES, "A provider and a device node serve " + names + "."));
            inventory.leftOut().forEach(device -> findings.add(Finding.pass(DEVICES, device.sentence())));
        } else if (inventory.unusable().isEmpty()) {
            findings.add(Finding.fail(DEVICES, inventory.problem()));
        }
        return findings;
    }

    private static Finding rdmaCm() {
        try {
            return new DriverTask<>("rdma_cm", Duration.ZERO, () -> {
                        ConnectionManager.open().close();
                        return Finding.pass("rdma_cm", "librdmacm and its device node work.");
                    })
                    .await();
        } catch (VerbsException | DriverTask.StuckException failure) {
            return Finding.warn(
                    "rdma_cm",
                    failure.getMessage() + " Only programs that connect by IP address need it; NCCL does not.");
        }
    }
}
