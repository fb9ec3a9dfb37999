package io.verbs4j.perf.inspect;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.DriverTask;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Runs a {@link Loopback} transfer on each usable port, on all of them at once. */
record TransferChecks(Inventory inventory) {
    private static final String CHECK = "transfer";

    /** Few enough that their buffers fit under the usual locked-memory limit of 8 MiB. */
    private static final int AT_ONCE = 8;

    /** Returns the ports that passed. */
    List<PortInfo> run(Consumer<Finding> report) {
        List<PortInfo> ports = inventory.usable();
        if (ports.isEmpty()) {
            report.accept(Finding.fail(
                    CHECK, "There is no usable, active port, so nothing was transferred. Cure the failures above."));
        }
        List<PortInfo> working = new ArrayList<>();
        for (int first = 0; first < ports.size(); first += AT_ONCE) {
            List<PortInfo> turn = ports.subList(first, Math.min(ports.size(), first + AT_ONCE));
            List<DriverTask<Finding>> transfers =
                    turn.stream().map(port -> Loopback.start(CHECK, port, null)).toList();
            for (int index = 0; index < turn.size(); index++) {
                Finding finding = Loopback.finish(CHECK, transfers.get(index), transfers);
                report.accept(finding);
                if (finding.status() == Finding.Status.PASS) {
                    working.add(turn.get(index));
                }
            }
        }
        return working;
    }
}
