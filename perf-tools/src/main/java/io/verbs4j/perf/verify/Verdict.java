package io.verbs4j.perf.verify;

import io.verbs4j.perf.compare.Baseline;
import io.verbs4j.perf.compare.Deviation;
import io.verbs4j.perf.compare.RailCount;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.support.Phrases;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The judgement of a pair of hosts on their own: the findings about the pair as a whole, and each rail's.
 *
 * @param inventories null if the test could not begin
 * @param side the side that will print it
 */
public record Verdict(
        List<Finding> findings,
        List<RailJudgement> rails,
        @Nullable Both<Inventory> inventories,
        Side side) {
    private static final String START = "start";
    private static final String PEER = "peer";

    /** The checks whose failure shows no fault of RDMA. */
    public static final Set<String> INCONCLUSIVE = Set.of(START, PEER);

    /** The verdict of a test that could not begin, for example because the peer was not reached. */
    public static Verdict notStarted(RuntimeException cause) {
        return new Verdict(
                List.of(Finding.fail(START, String.valueOf(cause.getMessage()))), List.of(), null, Side.CLIENT);
    }

    /** Judges a measurement for the side that made this offer. */
    public static Verdict of(Both<Inventory> inventories, PairMeasurement measured, Side side, Offer own) {
        Both<String> names = Both.of(
                side,
                inventories.at(side).host() + " (this host)",
                inventories.at(side.other()).host() + " (the peer)");
        List<String> hosts = names.stream().toList();
        Baseline baseline = new Baseline(inventories.stream().toList(), hosts, RailCount.ANY);
        HostPair pair = new HostPair(baseline, new Both<>(0, 1), names);
        List<RailJudgement> rails = pair.judge(measured);

        List<Finding> findings = new ArrayList<>(baseline.remarks());
        for (Deviation deviation : baseline.deviations()) {
            Finding finding = deviation.finding();
            findings.add(new Finding(
                    finding.status(), finding.check(), "On " + hosts.get(deviation.host()) + ": " + finding.detail()));
        }
        for (Side each : Side.values()) {
            inventories.at(each).leftOut().stream()
                    .filter(device -> !device.byOption())
                    .forEach(device ->
                            findings.add(Finding.pass("devices", "On " + names.at(each) + ": " + device.sentence())));
        }
        measured.turns()
                .forEach(
                        turn -> findings.add(Finding.warn("load", "On " + names.at(turn.side()) + ": " + turn.text())));
        if (measured.interruption() == null) {
            pair.checkRailCount(rails, measured.criteria().rails()).ifPresent(findings::add);
            findings.addAll(untestedPorts(inventories, names, rails));
        } else {
            findings.add(Finding.fail(PEER, measured.interruption()));
        }
        findings.addAll(swappedCables(rails, names));
        rails.forEach(rail -> rail.markLoweredByPeer(own).ifPresent(findings::add));
        FigureComparison<String> figures = new FigureComparison<>();
        rails.stream()
                .filter(RailJudgement::passed)
                .forEach(rail ->
                        figures.add(rail.name() + " (" + rail.ports().at(side).name() + ")", rail));
        figures.forEachOddOne(
                (rail, text) -> findings.add(Finding.warn("figures", "Of the rails, " + rail + " " + text)));
        return new Verdict(findings, rails, inventories, side);
    }

    private static List<Finding> untestedPorts(
            Both<Inventory> inventories, Both<String> names, List<RailJudgement> rails) {
        List<Finding> findings = new ArrayList<>();
        for (Side side : Side.values()) {
            for (PortInfo port : inventories.at(side).usable()) {
                if (rails.stream().noneMatch(rail -> rail.ports().at(side).equals(port))) {
                    String reason = inventories.at(side.other()).ports().stream()
                            .filter(other -> !other.isUsable() && other.name().equals(port.name()))
                            .map(other -> other.name() + " of " + names.at(side.other()) + " " + other.whyUnusable())
                            .findFirst()
                            .orElse(names.at(side.other()) + " has no port left to pair it with");
                    findings.add(Finding.warn(
                            "rails",
                            "On " + names.at(side) + ": " + port.name() + " was not tested, because " + reason + "."));
                }
            }
        }
        return findings;
    }

    private static List<Finding> swappedCables(List<RailJudgement> rails, Both<String> names) {
        List<String> crossings = rails.stream()
                .filter(rail -> rail.measured().rerouted())
                .map(rail -> rail.ports().client().device() + " reaches "
                        + rail.ports().server().device())
                .toList();
        return crossings.isEmpty()
                ? List.of()
                : List.of(Finding.warn(
                        "cabling",
                        "Cables look swapped, unless the hosts number their cards differently: from " + names.client()
                                + " to " + names.server() + ", " + Phrases.list(crossings) + "."));
    }

    public boolean passed() {
        return !rails.isEmpty()
                && !Finding.anyFailed(findings)
                && rails.stream().allMatch(RailJudgement::passed);
    }

    /** A peer that never came or left, and a rail that could not be judged, show no fault of RDMA. */
    ExitStatus status() {
        boolean faulty = findings.stream()
                        .anyMatch(finding ->
                                finding.status() == Finding.Status.FAIL && !INCONCLUSIVE.contains(finding.check()))
                || rails.stream().anyMatch(RailJudgement::isFaulty);
        return passed() ? ExitStatus.PASSED : faulty ? ExitStatus.FAILED : ExitStatus.NOT_CHECKED;
    }

    /** Returns the last line of the output, which starts with PASS or FAIL. */
    String lastLine() {
        if (passed()) {
            long working = rails.stream()
                    .filter(rail -> rail.outcome() == RailJudgement.Outcome.PASSED)
                    .count();
            long warnings = Stream.concat(findings.stream(), rails.stream().flatMap(rail -> rail.findings().stream()))
                    .filter(finding -> finding.status() == Finding.Status.WARN)
                    .count();
            return "PASS: "
                    + (working < rails.size()
                            ? working + " of " + rails.size() + " rails work."
                            : working == 1 ? "the one rail works." : "all " + working + " rails work.")
                    + (warnings == 0 ? "" : " " + Phrases.seeWarnings(warnings) + ".");
        }
        List<String> bad = rails.stream()
                .filter(rail -> !rail.passed() && rail.outcome() != RailJudgement.Outcome.NOT_JUDGED)
                .map(rail -> rail.name() + " (" + rail.ports().at(side).name() + ")")
                .toList();
        return bad.isEmpty()
                ? "FAIL: " + (rails.isEmpty() ? "nothing was tested." : "see the failure above.")
                : "FAIL: " + bad.size() + " of " + rails.size() + " rails: " + String.join(", ", bad) + ".";
    }
}
