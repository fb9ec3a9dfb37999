package io.verbs4j.check.fabric;

import io.verbs4j.check.json.FabricVerdict;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Outcome;
import io.verbs4j.check.model.PairOutcome;
import io.verbs4j.check.model.Section;
import io.verbs4j.check.model.Subject;
import io.verbs4j.check.verify.Offer;
import io.verbs4j.tools.host.PortCounters;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Phrases;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Makes the verdict of a run from all that its judge has collected. Call it once, after the last test.
 *
 * @param alone what became of the faults that were tested once more with nothing else running
 */
record Conclusion(
        ClusterJudge judge, ClusterJudge.Diagnosis diagnosis, Map<Fault, Outcome> alone, List<Finding> others) {
    /** A run that is not complete has not had its retests, which clear healthy hosts. */
    FabricVerdict verdict(
            PairCounts counts, Map<Integer, Finding> absent, boolean complete, List<PairOutcome> retests) {
        FaultLocator located = diagnosis.located();
        FaultMessages messages = new FaultMessages(judge.graph, judge.layout, judge.names);
        BitSet present = new BitSet();
        present.set(0, judge.names.size());
        absent.keySet().forEach(present::clear);
        BitSet judged = judge.fitAmong(present);
        addErrors();
        List<Finding> notJudged =
                judge.history.notJudged(judged, diagnosis.passes(), judge.warnings, new Warnings(judge.names));
        if (complete) {
            judge.history.conclude(
                    judged, diagnosis.passes(), diagnosis.cabling().isSwitchless(), judge.warnings);
        }

        List<Finding> findings = new ArrayList<>(messages.aboutCabling(judge.baseline, diagnosis.cabling(), judged));
        portsWithoutALink().ifPresent(findings::add);
        judge.bisection
                .conclude(judge.shares, judge.policy.design())
                .filter(finding -> complete || !finding.isFault())
                .ifPresent(findings::add);
        findings.addAll(judge.warnings.merged());
        // A rank may be absent for a typo in its options, so that is nothing against its host.
        absent.forEach((rank, why) ->
                findings.add(Finding.fail(why.check(), messages.host(rank) + " " + why.text(), why.cure())
                        .on(judge.names.get(rank), "")
                        .needing(Finding.Action.RERUN)));
        int joined = (int) judge.ranks.stream()
                .filter(rank -> !rank.equals(Enrolment.ABSENT))
                .count();
        DrainRule rule = new DrainRule(judge, diagnosis, judged);
        Map<List<Object>, Long> usesOfOptions = judge.ranks.stream()
                .flatMap(rank -> Stream.ofNullable(rank.offer()))
                .collect(Collectors.groupingBy(Offer::testOptions, Collectors.counting()));
        List<FaultMessages.Accused> accused = messages.suspects(
                judge.direct, joined, located.faults, alone, fault -> actionFor(fault, rule, usesOfOptions));
        for (FaultMessages.Accused each : accused) {
            int rank = each.suspect().rank();
            boolean mayDrain = complete && rank != FabricVerdict.Suspect.NO_HOST && judge.hostNames.isCertain(rank);
            each.findings().forEach(fault -> findings.add(mayDrain ? fault : fault.withoutDraining()));
        }
        located.isolated.forEach(failure -> findings.add(messages.isolated(failure)));
        findings.addAll(notJudged);
        findings.addAll(others);
        DrainRule.applyCap(
                findings,
                Objects.requireNonNullElse(judge.policy.maxDrain(), DrainRule.defaultCap(judge.names.size())));
        if (Enrolment.criteriaOf(judge.ranks).strict()) {
            findings.replaceAll(Finding::strictly);
        }
        boolean passed = complete
                && counts.allRan()
                && judge.history.anyPassed()
                && findings.stream().noneMatch(Finding::keepsFromPassing);
        return FabricVerdict.of(
                judge.names,
                complete,
                CheckRun.statusOf(passed, findings),
                lastLine(passed, complete, counts, findings),
                findings,
                accused.stream().map(FaultMessages.Accused::suspect).toList(),
                located.isolatedCount,
                retests);
    }

    /** A port that is down on only some hosts is a fault, which is told elsewhere. */
    private Optional<Finding> portsWithoutALink() {
        List<String> names = judge.ranks.stream()
                .flatMap(rank -> Stream.ofNullable(rank.offer()))
                .map(offer -> offer.inventory().ports().stream()
                        .filter(PortInfo::isDown)
                        .map(PortInfo::name)
                        .toList())
                .reduce((some, others) -> some.stream().filter(others::contains).toList())
                .orElse(List.of());
        return names.isEmpty()
                ? Optional.empty()
                : Optional.of(Finding.unchecked(
                                "",
                                "No host has a link on " + Phrases.list(names) + ", so nothing was tested there.",
                                "")
                        .about(Subject.CLUSTER.withPart("ports")));
    }

    /** Such errors count against a host because the others do not have them, which only their counters can show. */
    private static boolean mayComeFromASwitch(Finding errors) {
        return errors.values().keySet().stream().allMatch(PortCounters::isDamagedPacket);
    }

    private void addErrors() {
        List<PortInfo> ports = IntStream.range(0, judge.graph.size())
                .boxed()
                .flatMap(port -> judge.graph.infoOf(port).stream())
                .toList();
        boolean mostShowCounters =
                2 * ports.stream().filter(PortInfo::countersHidden).count() < ports.size();
        for (int port = 0; port < judge.graph.size(); port++) {
            int host = judge.graph.hostOf(port);
            judge.history.errorsOf(port).ifPresent(errors -> {
                if (errors.isFault()) {
                    judge.direct.add(
                            host, mayComeFromASwitch(errors) && !mostShowCounters ? errors.withoutDraining() : errors);
                } else {
                    judge.warnings.add(host, errors);
                }
            });
        }
    }

    /** A host whose options are not those of most others may fail its tests for that alone. */
    private Finding.Action actionFor(Fault fault, DrainRule rule, Map<List<Object>, Long> usesOfOptions) {
        Offer offer =
                judge.ranks.get(judge.graph.hostOf(fault.ports().getFirst())).offer();
        if (offer != null
                && usesOfOptions.getOrDefault(offer.testOptions(), 0L) < Collections.max(usesOfOptions.values())) {
            return Finding.Action.RERUN;
        }
        boolean failedAlone = alone.getOrDefault(fault, Outcome.NOT_JUDGED).compareTo(Outcome.NOT_JUDGED) > 0;

        return failedAlone && rule.isAgainstPort(fault) ? Finding.Action.DRAIN : Finding.Action.REPAIR;
    }

    private String lastLine(boolean passed, boolean complete, PairCounts counts, List<Finding> findings) {
        int warned = Section.WARNING.among(findings).size();
        boolean explains = passed && counts.failed() > 0;
        long drained = DrainRule.countHostsToDrain(findings);
        return (passed ? "PASS: " : "FAIL: ")
                + counts.totals()
                + (complete ? "" : " A signal stopped the run, so this is the verdict so far.")
                + (explains && judge.shares ? " The failed pairs only shared links." : "")
                + (warned == 0
                        ? ""
                        : " " + Phrases.seeWarnings(warned)
                                + (explains && !judge.shares
                                        ? " for why the failed pairs count against no host."
                                        : "."))
                + (passed
                        ? ""
                        : drained == 0
                                ? " No host is to be drained."
                                : " " + Phrases.count(drained, "host") + " to drain.");
    }
}
