package io.verbs4j.perf.fabric;

import io.verbs4j.perf.compare.Baseline;
import io.verbs4j.perf.compare.Deviation;
import io.verbs4j.perf.compare.RailCount;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Phrases;
import io.verbs4j.perf.verify.Both;
import io.verbs4j.perf.verify.HostPair;
import io.verbs4j.perf.verify.PairMeasurement;
import io.verbs4j.perf.verify.RailJudgement;
import io.verbs4j.perf.verify.RailJudgement.Outcome;
import io.verbs4j.perf.verify.RailMeasurement;
import io.verbs4j.perf.verify.Side;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Judges the inventories, and each pair's measurement as it arrives. It keeps only what the verdict needs. */
final class ClusterJudge {
    private final List<String> names;
    private final Baseline baseline;
    final TestGraph graph;
    final DirectFaults direct;
    private final int joined;
    private final Warnings warnings;
    private final PortHistory history;
    private final BitSet fit = new BitSet();
    private final Map<Integer, String> absent = new TreeMap<>();

    /** For each host that has one, the first failure that its inventory shows. It fails all of the host's pairs. */
    private final Map<Integer, String> unfitInventories = new HashMap<>();

    ClusterJudge(List<String> names, List<Enrolment> ranks) {
        this.names = names;
        joined = (int)
                ranks.stream().filter(rank -> !rank.equals(Enrolment.ABSENT)).count();
        RailCount wanted = Enrolment.criteriaOf(ranks).rails();
        baseline = new Baseline(ranks.stream().map(Enrolment::inventory).toList(), names, wanted);
        graph = new TestGraph(baseline, names.size());
        direct = new DirectFaults(graph);
        warnings = new Warnings(names);
        history = new PortHistory(graph, baseline);
        for (int host = 0; host < ranks.size(); host++) {
            Enrolment rank = ranks.get(host);
            fit.set(host, !rank.inventory().usable().isEmpty());
            if (rank.problem() != null) {
                direct.add(host, "", DirectFaults.START, "It cannot take part. " + rank.problem());
            }
        }
        for (Deviation deviation : baseline.deviations()) {
            Finding finding = deviation.finding();
            if (!deviation.isFailure()) {
                warnings.add(deviation.host(), finding.detail());
            } else if (ranks.get(deviation.host()).offer() != null) {
                direct.add(deviation.host(), deviation.device(), finding.check(), finding.detail());
                unfitInventories.putIfAbsent(
                        deviation.host(), "On " + names.get(deviation.host()) + ": " + finding.detail());
            }
        }
    }

    /** Notes a rank that never joined, or was lost. The explanation is printed after the rank's name. */
    void noteAbsent(int rank, String explanation) {
        absent.putIfAbsent(rank, explanation);
    }

    /** Returns those of the ranks that have a port to test. */
    BitSet fitAmong(BitSet ranks) {
        BitSet both = (BitSet) ranks.clone();
        both.and(fit);
        return both;
    }

    /** Judges a pair. A repeat under other conditions is no evidence for locating faults, but its direct findings count. */
    PairOutcome add(Rounds.Pair pair, PairMeasurement measured, boolean asEvidence) {
        Both<Integer> hosts = new Both<>(pair.high(), pair.low());
        HostPair hostPair = new HostPair(baseline, hosts, hosts.map(names::get));
        List<RailJudgement> rails = hostPair.judge(measured);
        List<PairOutcome.OnRail> outcomes = new ArrayList<>();
        for (RailJudgement rail : rails) {
            outcomes.add(addRail(rail, hosts, measured.interruption() == null, asEvidence));
        }
        measured.turns().forEach(turn -> warnings.add(hosts.at(turn.side()), turn.text()));

        String problem = measured.interruption();
        Outcome control = problem == null ? Outcome.PASSED : Outcome.BROKEN;
        if (problem == null) {
            graph.noteConnection(
                    pair.low(),
                    pair.high(),
                    rails.stream().anyMatch(rail -> !rail.isMinor() && rail.outcome() != Outcome.UNREACHABLE));
            problem = hostPair.checkRailCount(rails, measured.criteria().rails())
                    .map(Finding::detail)
                    .orElse(null);
            control = problem == null ? Outcome.PASSED : Outcome.UNREACHABLE;
        }
        String inventory = unfitInventories.getOrDefault(pair.low(), unfitInventories.get(pair.high()));
        control = control == Outcome.UNREACHABLE && inventory != null ? Outcome.NOT_JUDGED : control;
        if (asEvidence) {
            graph.add(graph.controlPort(pair.high()), graph.controlPort(pair.low()), control, 0, problem);
        }
        return PairOutcome.of(
                pair,
                problem != null ? problem : inventory,
                problem == null && inventory == null ? null : control,
                outcomes);
    }

    private PairOutcome.OnRail addRail(RailJudgement rail, Both<Integer> hosts, boolean finished, boolean asEvidence) {
        RailMeasurement measured = rail.measured();
        Both<Integer> ports = new Both<>(
                graph.port(hosts.client(), measured.ends().client().port()),
                graph.port(hosts.server(), measured.ends().server().port()));
        List<Finding> findings = rail.isRemarkable() ? rail.findings() : List.of();
        String problem = rail.passed()
                ? null
                : findings.stream()
                        .filter(finding -> finding.status() == Finding.Status.FAIL)
                        .map(finding -> finding.check() + ": " + finding.detail())
                        .findFirst()
                        .orElse("The test was cut short.");
        for (Side side : Side.values()) {
            String device = rail.ports().at(side).device();
            rail.physicalErrors(side).ifPresent(text -> direct.add(hosts.at(side), device, "counters", text));
            RailMeasurement.Problem failure = measured.problem();
            if (failure != null && failure.culprit() == side) {
                direct.add(hosts.at(side), device, "driver", failure.message());
            }
            history.add(ports.at(side), rail, finished ? problem : null);
        }
        measured.warnings().forEach(remark -> warnings.add(hosts.at(remark.side()), remark.text()));
        List<String> railWarnings = new ArrayList<>();
        for (Finding finding : findings) {
            // A host's conditions are the same in all of its tests, so the verdict has them once and the rails do not.
            if (finding.status() == Finding.Status.WARN && !finding.check().equals(RailJudgement.CONDITIONS)) {
                railWarnings.add(finding.check() + ": " + finding.detail());
                warnings.addExample(
                        rail.name() + finding.check(),
                        hosts,
                        describe(ports.client(), ports.server()) + ", " + railWarnings.getLast());
            }
        }
        if (asEvidence) {
            graph.add(ports.client(), ports.server(), rail.outcome(), rail.percentOfLink(), problem);
        }
        return PairOutcome.OnRail.of(rail, problem, railWarnings);
    }

    private String describe(int port, int partner) {
        return new FaultMessages(graph, names).between(port, partner);
    }

    FaultLocator locate() {
        return new FaultLocator(graph);
    }

    List<Rounds.Pair> planRetest(FaultLocator located, BitSet present, boolean includeUnproven) {
        return new RetestPlanner(graph, baseline, fitAmong(present))
                .plan(located.retests, includeUnproven ? history.unproven() : List.of());
    }

    Rounds.Pair hostsOf(int port, int partner) {
        return Rounds.Pair.of(graph.hostOf(port), graph.hostOf(partner));
    }

    /** Returns whether the test of these two ports passed in an outcome of their hosts. */
    boolean passed(PairOutcome outcome, int port, int partner) {
        PairOutcome.Devices devices = new PairOutcome.Devices(
                graph.deviceOf(Math.min(port, partner)), graph.deviceOf(Math.max(port, partner)));
        if (graph.infoOf(port).isEmpty()) {
            return outcome.status() != PairOutcome.Status.NOT_RUN && outcome.problem() == null;
        }
        List<PairOutcome.OnRail> rails = outcome.rails().stream()
                .filter(rail -> rail.devices().equals(devices))
                .toList();
        return !rails.isEmpty() && rails.stream().allMatch(rail -> rail.problem() == null);
    }

    /** Turns a failure that did not recur into a warning. */
    void forgive(FaultLocator.IsolatedFailure failure) {
        int port = failure.port();
        int partner = failure.partner();
        graph.forgive(port, partner);
        warnings.addExample(
                "once",
                new Both<>(graph.hostOf(port), graph.hostOf(partner)),
                describe(port, partner) + " failed only under load, or only once: it passed when it was repeated."
                        + graph.messageOf(port, partner)
                                .map(message -> " The failure was in " + message)
                                .orElse(""));
    }

    List<FabricVerdict.Suspect> suspects(FaultLocator located, Set<Fault> onlyUnderLoad) {
        return new FaultMessages(graph, names).suspects(direct, joined, located.faults, onlyUnderLoad);
    }

    /** Call it once, after the last test. */
    FabricVerdict conclude(
            FaultLocator located,
            Set<Fault> onlyUnderLoad,
            PairCounts counts,
            boolean complete,
            List<PairOutcome> retests) {
        FaultMessages messages = new FaultMessages(graph, names);
        List<FabricVerdict.Suspect> suspects = suspects(located, onlyUnderLoad);
        BitSet judged = (BitSet) fit.clone();
        absent.keySet().forEach(judged::clear);
        List<FabricVerdict.Remark> notJudged =
                complete ? history.conclude(judged, warnings, new Warnings(names)) : List.of();
        List<FabricVerdict.Remark> allWarnings = new ArrayList<>(messages.aboutKinds(baseline));
        allWarnings.addAll(warnings.remarks());

        boolean passed = complete
                && counts.allRan()
                && history.anyPassed()
                && absent.isEmpty()
                && suspects.isEmpty()
                && located.isolatedCount == 0
                && notJudged.isEmpty();
        String text = (passed ? "PASS: " : "FAIL: ")
                + counts.totals()
                + (complete ? "" : " A signal stopped the run, so this is the verdict so far.")
                + (allWarnings.isEmpty()
                        ? ""
                        : " " + Phrases.seeWarnings(allWarnings.size())
                                + (passed && counts.failed() > 0
                                        ? " for why the failed pairs count against no host."
                                        : "."));
        return new FabricVerdict(
                complete,
                passed,
                text,
                absent.entrySet().stream()
                        .map(each -> new FabricVerdict.Absent(
                                each.getKey(), messages.host(each.getKey()) + " " + each.getValue()))
                        .toList(),
                suspects,
                located.isolatedCount,
                located.isolated.stream().map(messages::isolated).toList(),
                notJudged,
                allWarnings,
                messages.notes(baseline),
                retests);
    }
}
