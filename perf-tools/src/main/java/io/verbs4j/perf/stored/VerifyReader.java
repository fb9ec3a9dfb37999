package io.verbs4j.perf.stored;

import io.verbs4j.perf.export.CheckSummary.DeviceFigures;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.verify.Both;
import io.verbs4j.perf.verify.Verdict;
import io.verbs4j.perf.verify.VerifyDocument;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a file of {@code verify}. With only two hosts, a rail's fault cannot be placed, so both of its ends are marked. */
final class VerifyReader {
    private final VerifyDocument document;
    private final Both<CheckResult.Host> hosts;
    private final List<CheckResult.Suspect> suspects = new ArrayList<>();
    private final List<Finding> findings;

    /** In this class, the client of a {@link Both} is the side that wrote the file. */
    private VerifyReader(VerifyDocument document) throws IOException {
        this.document = document;
        hosts = new Both<>(hostOf(document.localInventory(), "THIS_HOST"), hostOf(document.remoteInventory(), "PEER"));
        findings = new ArrayList<>(document.findings());
    }

    static CheckResult read(String name, VerifyDocument document) throws IOException {
        if (document.findings().isEmpty() && document.rails().isEmpty()) {
            throw new IOException("it has neither findings nor rails");
        }
        if (document.rails().size() > Inventory.MAX_PORTS) {
            throw new IOException("it has more rails than a host has ports");
        }
        VerifyReader reader = new VerifyReader(document);
        for (VerifyDocument.RailEntry rail : document.rails()) {
            reader.add(rail);
        }
        return reader.conclude(name);
    }

    private static CheckResult.Host hostOf(@Nullable Inventory inventory, String unnamed) throws IOException {
        String name = inventory == null ? unnamed : inventory.host();
        return new CheckResult.Host(
                name,
                InputJson.portsOf(inventory).stream()
                        .map(info -> new PortResult(name, info.device(), info))
                        .collect(Collectors.toList()));
    }

    private void add(VerifyDocument.RailEntry rail) throws IOException {
        Both<PortResult> ends = new Both<>(portOf(hosts.client(), rail.local()), portOf(hosts.server(), rail.remote()));
        List<Finding> failures = rail.findings().stream()
                .filter(finding -> finding.status() == Finding.Status.FAIL)
                .toList();
        for (PortResult end : ends.stream().toList()) {
            end.rail = rail.rail();
            end.state = rail.passed() && rail.writeGbps() != null ? PortResult.State.PASSED : PortResult.State.UNTESTED;
            failures.forEach(failure -> end.worsenTo(PortResult.State.ofCause(failure.check())));
            // The file does not say which side was the client, so both ends get the slower direction.
            end.best = new DeviceFigures(
                    end.host,
                    end.device,
                    lower(rail.writeGbps(), rail.reverseWriteGbps()),
                    lower(rail.readGbps(), rail.reverseReadGbps()),
                    lower(rail.writeUsec(), null),
                    lower(rail.readUsec(), null));
        }
        String name = rail.rail() + " (" + ends.client().name() + ")";
        rail.findings()
                .forEach(finding ->
                        findings.add(new Finding(finding.status(), name + ", " + finding.check(), finding.detail())));
        if (!failures.isEmpty()) {
            suspects.add(new CheckResult.Suspect(
                    name + ", " + failures.getFirst().check() + ": "
                            + failures.getFirst().detail(),
                    failures.stream()
                            .map(failure -> ends.client().name() + " " + failure.check())
                            .collect(Collectors.toSet()),
                    ends.client(),
                    ends.server(),
                    ends.server()));
        }
    }

    private static PortResult portOf(CheckResult.Host host, VerifyDocument.PortEntry entry) {
        PortResult port = host.ports().stream()
                .filter(each -> each.device.equals(entry.device())
                        && each.info().map(PortInfo::port).orElse(entry.port()) == entry.port())
                .findFirst()
                .orElseGet(() -> new PortResult(host.name(), entry.device(), null));
        if (!host.ports().contains(port)) {
            host.ports().add(port);
        }
        port.growth.putAll(entry.counters());
        return port;
    }

    private static double lower(@Nullable BigDecimal figure, @Nullable BigDecimal reverse) throws IOException {
        return figure == null
                ? 0
                : InputJson.requireNumber(
                        (reverse == null ? figure : figure.min(reverse)).doubleValue(), "a rail's figure");
    }

    private CheckResult conclude(String name) {
        boolean inconclusive = false;
        for (Finding finding : document.findings()) {
            if (finding.status() == Finding.Status.FAIL) {
                boolean showsFault = !Verdict.INCONCLUSIVE.contains(finding.check());
                inconclusive |= !showsFault;
                suspects.add(new CheckResult.Suspect(
                        finding.check() + ": " + finding.detail(),
                        showsFault ? Set.of(finding.check()) : Set.of(),
                        null,
                        null,
                        null));
            }
        }
        boolean passed = document.passed() && suspects.isEmpty();
        return new CheckResult(
                name,
                "verify",
                document.run(),
                passed ? ExitStatus.PASSED : inconclusive ? ExitStatus.NOT_CHECKED : ExitStatus.FAILED,
                !document.verdict().isEmpty()
                        ? document.verdict()
                        : passed ? "PASS: every rail works." : "FAIL: see the suspects below.",
                hosts.stream().toList(),
                suspects,
                findings,
                null);
    }
}
