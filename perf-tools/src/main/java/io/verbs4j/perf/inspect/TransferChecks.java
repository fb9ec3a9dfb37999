package io.verbs4j.perf.inspect;

import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.result.Finding;
import java.util.ArrayList;
import java.util.List;

/** Runs a {@link Loopback} transfer on each active port. */
record TransferChecks(List<PortView> activePorts) {
    private static final String CHECK = "transfer";

    /** The findings, and the ports that passed and that a peer can address. */
    record Result(List<Finding> findings, List<PortView> workingPorts) {}

    Result run() {
        if (activePorts.isEmpty()) {
            Finding nothingToTest = Finding.fail(
                    CHECK, "There is no usable, active port, so nothing was transferred. Cure the failures above.");
            return new Result(List.of(nothingToTest), List.of());
        }
        boolean anyAddressable = activePorts.stream().anyMatch(PortView::isAddressable);
        List<Finding> findings = new ArrayList<>();
        List<PortView> working = new ArrayList<>();
        for (PortView port : activePorts) {
            Finding finding = Loopback.check(CHECK, port, null);
            boolean passed = finding.status() == Finding.Status.PASS;
            // A pod also sees the ports of the node's other pods. They are expected to fail, as their GIDs belong to
            // other network namespaces.
            boolean ofAnotherPod = anyAddressable && !port.isAddressable();
            findings.add(!passed && ofAnotherPod ? Finding.warn(CHECK, finding.detail()) : finding);
            if (passed && port.isAddressable()) {
                working.add(port);
            }
        }
        return new Result(List.copyOf(findings), List.copyOf(working));
    }
}
