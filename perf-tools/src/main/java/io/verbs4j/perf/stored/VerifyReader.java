package io.verbs4j.perf.stored;

import io.verbs4j.perf.export.CheckSummary.DeviceFigures;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.verify.Both;
import io.verbs4j.perf.verify.RailJudgement;
import io.verbs4j.perf.verify.Side;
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
        // If the process lacked cores, neither the figures nor their failed checks say anything about the ports.
        boolean judged = rail.outcome() != RailJudgement.Outcome.NOT_JUDGED;
        List<Finding> failures = rail.findings().stream()
                .filter(finding -> finding.status() == Finding.Status.FAIL
                        && (judged || finding.check().equals("counters")))
                .toList();
        for (PortResult end : ends.stream().toList()) {
            end.rail = rail.rail();
            end.state = judged && rail.passed() && rail.writeGbps() != null
                    ? PortResult.State.PASSED
                    : PortResult.State.UNTESTED;
            failures.forEach(failure -> end.worsenTo(PortResult.State.ofCause(failure.check())));
            if (judged) {
                // The file does not say which side was the client, so both ends get the slower direction.
                end.best = new DeviceFigures(
                        end.host,
                        end.device,
                        lower(rail.writeGbps(), rail.reverseWriteGbps()),
                        lower(rail.readGbps(), rail.reverseReadGbps()),
                        lower(rail.writeUsec(), null),
                        lower(rail.readUsec(), null));
            }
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

    /** A finding about one host's inventory starts as "On gpu1 (the peer): mlx5_0 port 1" does. */
    private CheckResult.Suspect suspectOf(Finding finding) {
        String[] whereAndWhat = finding.detail().split("\\): ", 2);
        Side side = whereAndWhat[0].endsWith("(the peer") ? Side.SERVER : Side.CLIENT;
        PortResult port = hosts.at(side).ports().stream()
                .filter(each -> each.isSubjectOf(whereAndWhat[whereAndWhat.length - 1]))
                .findFirst()
                .orElse(null);
        String text = finding.check() + ": " + finding.detail();
        if (port == null) {
            return new CheckResult.Suspect(
                    text,
                    Verdict.INCONCLUSIVE.contains(finding.check())
                            ? Set.of()
                            : Set.of(CheckResult.Suspect.nextKey(finding.check(), suspects)),
                    null,
                    null,
                    null);
        }
        port.worsenTo(PortResult.State.ofCause(finding.check()));
        PortResult other = hosts.at(side.other()).ports().stream()
                .filter(each -> port.rail.isEmpty() ? each.device.equals(port.device) : each.rail.equals(port.rail))
                .findFirst()
                .orElse(null);
        return new CheckResult.Suspect(
                text, Set.of(port.host + " " + port.name() + " " + finding.check()), port, other, other);
    }

    private CheckResult conclude(String name) {
        document.findings().stream()
                .filter(finding -> finding.status() == Finding.Status.FAIL)
                .map(this::suspectOf)
                .forEach(suspects::add);
        boolean passed = document.passed() && suspects.isEmpty();
        boolean finished = !suspects.isEmpty()
                && suspects.stream().noneMatch(suspect -> suspect.keys().isEmpty());
        return new CheckResult(
                name,
                "verify",
                document.run(),
                passed ? ExitStatus.PASSED : finished ? ExitStatus.FAILED : ExitStatus.NOT_CHECKED,
                !document.verdict().isEmpty()
                        ? document.verdict()
                        : passed ? "PASS: every rail works." : "FAIL: see the suspects below.",
                hosts.stream().toList(),
                suspects,
                findings,
                null);
    }
}
