package io.verbs4j.perf.inspect;

import io.verbs4j.VerbsException;
import io.verbs4j.cm.ConnectionManager;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.result.Finding;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Checks that libibverbs loads, that devices can be opened, and that rdma_cm works. */
record DeviceChecks(Inventory inventory) {
    List<Finding> run() {
        List<Finding> findings = new ArrayList<>();
        findings.add(library());
        findings.addAll(devices());
        findings.add(rdmaCm());
        return findings;
    }

    private Finding library() {
        return inventory.hasLibrary()
                ? Finding.pass("libibverbs", "It loads.")
                : Finding.fail("libibverbs", inventory.whyNoPorts().orElseThrow());
    }

    private List<Finding> devices() {
        List<Finding> findings = new ArrayList<>();
        // A pod often sees every device of its node but is given only some, so one usable device is enough.
        Finding.Status ifUnusable = inventory.ports().isEmpty() ? Finding.Status.FAIL : Finding.Status.WARN;
        inventory
                .unusable()
                .forEach((name, reason) -> findings.add(new Finding(ifUnusable, "devices", name + ": " + reason)));
        if (!inventory.ports().isEmpty()) {
            String names =
                    inventory.ports().stream().map(PortView::device).distinct().collect(Collectors.joining(", "));
            findings.add(Finding.pass("devices", "A provider and a device node serve " + names + "."));
        } else if (inventory.hasLibrary() && inventory.unusable().isEmpty()) {
            findings.add(Finding.fail("devices", inventory.whyNoPorts().orElseThrow()));
        }
        return findings;
    }

    private static Finding rdmaCm() {
        try {
            ConnectionManager.open().close();
            return Finding.pass("rdma_cm", "librdmacm and its device node work.");
        } catch (VerbsException failure) {
            return Finding.warn(
                    "rdma_cm",
                    failure.getMessage() + " Only programs that connect by IP address need it; NCCL does not.");
        }
    }
}
