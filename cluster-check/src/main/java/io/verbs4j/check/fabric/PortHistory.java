package io.verbs4j.check.fabric;

import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Outcome;
import io.verbs4j.check.model.Section;
import io.verbs4j.check.verify.CableErrors;
import io.verbs4j.check.verify.FigureComparison;
import io.verbs4j.check.verify.RailJudgement;
import io.verbs4j.check.verify.RailMeasurement;
import io.verbs4j.check.verify.Side;
import io.verbs4j.tools.host.PortInfo;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What all of a port's tests show together: whether it was ever judged, how it is cabled, its errors, and its best figures. */
final class PortHistory {
    private final TestGraph graph;
    private final Layout layout;
    private final int[] tests;
    private final int[] reroutings;
    private final Slowness[] inAnyRound;
    private final Slowness[] withoutACrowd;
    private final CableErrors[] errors;

    /** The first sentence about each port that says why a test of it had no result. */
    private final Map<Integer, String> whyNotJudged = new HashMap<>();

    /** The same for the partners of busy ports, which matters only if they pass with no other. */
    private final Map<Integer, String> heldUp = new HashMap<>();

    private final FigureComparison<Integer> figures = new FigureComparison<>();

    /** How many usable ports of each rail have each rate. */
    private final Map<List<Object>, Integer> portsOfRate = new HashMap<>();

    private boolean anyPassed;

    /** Counts a port's slow tests, and those of them in which what it sent was slow. */
    private static final class Slowness {
        int tests;
        int sends;

        void add(boolean sendWasSlow) {
            tests++;
            sends += sendWasSlow ? 1 : 0;
        }
    }

    PortHistory(TestGraph graph, Layout layout) {
        this.graph = graph;
        this.layout = layout;
        tests = new int[graph.size()];
        reroutings = new int[graph.size()];
        inAnyRound = Stream.generate(Slowness::new).limit(graph.size()).toArray(Slowness[]::new);
        withoutACrowd = Stream.generate(Slowness::new).limit(graph.size()).toArray(Slowness[]::new);
        errors = Stream.generate(CableErrors::new).limit(graph.size()).toArray(CableErrors[]::new);
        IntStream.range(0, graph.size()).forEach(port -> portsOfRate.merge(railAndRateOf(port), 1, Integer::sum));
    }

    private List<Object> railAndRateOf(int port) {
        return List.of(graph.railOf(port), graph.rateOf(port));
    }

    void add(int port, RailJudgement rail, Side side, @Nullable String problem, boolean inACrowd) {
        tests[port]++;
        reroutings[port] += rail.measured().rerouted() ? 1 : 0;
        RailMeasurement.End end = rail.measured().ends().at(side);
        addErrors(port, end.counters(), end.seconds());
        Outcome outcome = rail.outcome();
        if (outcome == Outcome.PASSED) {
            anyPassed = true;
            figures.add(port, rail);
        } else if (outcome == Outcome.SLOW) {
            inAnyRound[port].add(rail.isSlowFrom(side));
            if (!inACrowd) {
                withoutACrowd[port].add(rail.isSlowFrom(side));
            }
        } else if (outcome == Outcome.NOT_JUDGED && problem != null) {
            RailMeasurement.Remark busy = rail.measured().busy();
            String name = rail.ports().at(side).name();
            if (busy == null) {
                whyNotJudged.putIfAbsent(port, name + " had a test with no result. In " + problem);
            } else if (busy.side() == side) {
                whyNotJudged.put(port, busy.text());
            } else {
                heldUp.putIfAbsent(port, name + " was not judged, because its partners were busy with other traffic.");
            }
        }
    }

    /** A port whose errors are damage says nothing more about its partners. */
    void addErrors(int port, Map<String, Long> growth, double seconds) {
        errors[port].add(growth, seconds);
        if (!growth.isEmpty()
                && errorsOf(port)
                        .filter(finding -> finding.action() == Finding.Action.DRAIN)
                        .isPresent()) {
            graph.markBad(port);
        }
    }

    /** Judges a port's errors of the whole run. */
    Optional<Finding> errorsOf(int port) {
        return graph.infoOf(port).flatMap(errors[port]::judge);
    }

    /** Returns whether what the port sent was slow in nearly all of its slow tests. Where links are shared, those in a crowd say nothing. */
    boolean isSlowToSend(int port, boolean linksAreShared) {
        Slowness slow = (linksAreShared ? withoutACrowd : inAnyRound)[port];
        return 5 * slow.sends >= 4 * slow.tests;
    }

    /** Returns whether it has failed with a port that the topology puts under the same leaf, or with every other host. */
    boolean hasFailedUnderItsOwnSwitch(int port) {
        Set<Integer> partners = graph.evidence(List.of(port), _ -> true).failedPartners;
        return partners.size() >= layout.hosts() - 1
                || leafOf(port)
                        .filter(leaf -> partners.stream()
                                .anyMatch(partner -> leafOf(partner).equals(Optional.of(leaf))))
                        .isPresent();
    }

    private Optional<String> leafOf(int port) {
        return graph.infoOf(port)
                .flatMap(info -> layout.placeOf(graph.hostOf(port), info))
                .map(place -> place.switches().getFirst());
    }

    boolean anyPassed() {
        return anyPassed;
    }

    /** Returns the usable ports that have neither failed a test, nor passed one at their rate although another host has such a port. */
    List<Integer> unproven(Passes passes) {
        return IntStream.range(0, graph.size())
                .filter(port -> !graph.isKnownBad(port) && graph.rateOf(port) > 0 && !passes.isProven(port))
                .filter(port -> {
                    Evidence evidence = graph.evidence(List.of(port), _ -> true);
                    return evidence.failures == 0
                            && (evidence.tests == 0 || portsOfRate.getOrDefault(railAndRateOf(port), 0) > 1);
                })
                .boxed()
                .toList();
    }

    /** Returns a finding for the ports of these hosts that were tried but never judged, and warns of those that missed only some tests. */
    List<Finding> notJudged(BitSet hosts, Passes passes, Warnings warnings, Warnings notJudged) {
        Set<Integer> unproven = new HashSet<>(unproven(passes));
        Map<Integer, String> reasons = new TreeMap<>(heldUp);
        reasons.keySet().retainAll(unproven);
        reasons.putAll(whyNotJudged);
        reasons.forEach((port, why) -> {
            if (hosts.get(graph.hostOf(port))) {
                (unproven.contains(port) ? notJudged : warnings)
                        .add(graph.hostOf(port), Finding.warn(Section.NOT_JUDGED.check(), why, ""));
            }
        });
        return notJudged.merged().stream()
                .map(finding -> finding.needing(Finding.Action.RERUN))
                .toList();
    }

    /** Adds the warnings that only a complete run can give about the ports of these hosts. */
    void conclude(BitSet hosts, Passes passes, boolean switchless, Warnings warnings) {
        for (int port = 0; port < graph.size(); port++) {
            int host = graph.hostOf(port);
            if (!hosts.get(host) || graph.infoOf(port).isEmpty()) {
                continue;
            }
            PortInfo info = graph.infoOf(port).orElseThrow();
            if (!whyNotJudged.containsKey(port)
                    && !heldUp.containsKey(port)
                    && graph.rateOf(port) > 0
                    && !graph.isKnownBad(port)
                    && !passes.isProven(port)
                    && graph.evidence(List.of(port), _ -> true).failures == 0) {
                warnings.add(
                        host,
                        Finding.unchecked(
                                        Finding.UNPAIRED,
                                        info.name()
                                                + " was not tested at its rate, because no working host had such a port to pair it with.",
                                        "")
                                .about(info));
            }
            // A miscabled port is rerouted in every test, and each of its partners only in one.
            if (!switchless && 2 * reroutings[port] > tests[port]) {
                warnings.add(
                        host,
                        Finding.warn(
                                        "cabling",
                                        "The cable of " + info.name()
                                                + " looks swapped: it reaches the other hosts on another rail than their port of that name and place does.",
                                        "")
                                .about(info));
            }
        }
        figures.forEachOddOne(
                port -> graph.infoOf(port).orElseThrow(), (port, finding) -> warnings.add(graph.hostOf(port), finding));
    }
}
