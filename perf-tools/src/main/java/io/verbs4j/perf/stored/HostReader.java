package io.verbs4j.perf.stored;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.support.MayBeAbsent;
import io.verbs4j.perf.support.Phrases;
import io.verbs4j.perf.support.RunInfo;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the files of {@code devices} and {@code doctor}, which are about one host. */
final class HostReader {
    /** The keys that are needed beside those of an inventory. The first release wrote only the first two. */
    record Keys(
            boolean passed,
            List<Finding> findings,
            String verdict,
            @MayBeAbsent @Nullable Inventory inventory,
            @MayBeAbsent @Nullable RunInfo run) {}

    private HostReader() {}

    static CheckResult devices(String name, Source source) throws IOException {
        Inventory inventory = source.read(InputJson.STRICT, Inventory.class);
        CheckResult.Host host = hostOf(inventory);
        List<Finding> findings = Stream.concat(
                        inventory.unusable().stream()
                                .map(device -> Finding.warn(
                                        "devices", device.device() + " cannot be opened. " + device.reason())),
                        inventory.leftOut().stream().map(device -> Finding.pass("devices", device.sentence())))
                .toList();
        boolean any = !inventory.ports().isEmpty();
        return new CheckResult(
                name,
                "devices",
                source.read(InputJson.STRICT, Keys.class).run,
                any ? ExitStatus.PASSED : ExitStatus.FAILED,
                any
                        ? host.name() + " has "
                                + Phrases.count(inventory.ports().size(), "port") + ", with "
                                + inventory.usable().size() + " usable. Nothing was tested."
                        : "FAIL: " + inventory.problem(),
                List.of(host),
                List.of(),
                findings,
                null);
    }

    static CheckResult doctor(String name, Source source) throws IOException {
        Keys keys = source.read(InputJson.STRICT, Keys.class);
        if (keys.findings.isEmpty()) {
            throw new IOException("it has no findings");
        }
        CheckResult.Host host = hostOf(keys.inventory);
        // Under --strict, warnings fail the host.
        Finding.Status failing =
                keys.passed || Finding.anyFailed(keys.findings) ? Finding.Status.FAIL : Finding.Status.WARN;
        List<CheckResult.Suspect> suspects = new ArrayList<>();
        for (Finding finding : keys.findings) {
            if (finding.status() == failing) {
                PortResult port = host.ports().stream()
                        .filter(each -> each.isSubjectOf(finding.detail()))
                        .findFirst()
                        .orElse(null);
                if (port != null) {
                    port.worsenTo(PortResult.State.ofCause(finding.check()));
                }
                suspects.add(new CheckResult.Suspect(
                        finding.check() + ": " + finding.detail(),
                        Set.of(
                                port == null
                                        ? CheckResult.Suspect.nextKey(finding.check(), suspects)
                                        : finding.check() + " " + port.name()),
                        port,
                        null,
                        null));
            }
        }
        boolean passed = keys.passed && suspects.isEmpty();
        return new CheckResult(
                name,
                "doctor",
                keys.run,
                passed ? ExitStatus.PASSED : ExitStatus.FAILED,
                !keys.verdict.isEmpty()
                        ? keys.verdict
                        : passed ? "PASS: RDMA works on this side." : "FAIL: see the suspects below.",
                List.of(host),
                suspects,
                keys.findings,
                null);
    }

    private static CheckResult.Host hostOf(@Nullable Inventory inventory) throws IOException {
        String name = inventory == null || inventory.host().isEmpty() ? "This host" : inventory.host();
        List<PortResult> ports = new ArrayList<>();
        for (PortInfo info : InputJson.portsOf(inventory)) {
            PortResult port = new PortResult(name, info.device(), info);
            port.state = info.isUsable() ? PortResult.State.ACTIVE : PortResult.State.DEAD;
            ports.add(port);
        }
        return new CheckResult.Host(name, ports);
    }
}
