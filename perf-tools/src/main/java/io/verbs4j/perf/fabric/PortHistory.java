package io.verbs4j.perf.fabric;

import io.verbs4j.perf.compare.Baseline;
import io.verbs4j.perf.verify.Both;
import io.verbs4j.perf.verify.FigureComparison;
import io.verbs4j.perf.verify.RailJudgement;
import io.verbs4j.perf.verify.RailJudgement.Outcome;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What all of a port's tests show together: whether it was ever judged, how it is cabled, and its best figures. */
final class PortHistory {
    private final TestGraph graph;
    private final Baseline baseline;
    private final int[] tests;
    private final int[] reroutings;
    private final Map<Integer, String> whyNotJudged = new HashMap<>();
    private final FigureComparison<Integer> figures = new FigureComparison<>();
    private boolean anyPassed;

    PortHistory(TestGraph graph, Baseline baseline) {
        this.graph = graph;
        this.baseline = baseline;
        tests = new int[graph.size()];
        reroutings = new int[graph.size()];
    }

    void add(int port, RailJudgement rail, @Nullable String problem) {
        tests[port]++;
        reroutings[port] += rail.measured().rerouted() ? 1 : 0;
        Outcome outcome = rail.outcome();
        if (outcome == Outcome.PASSED) {
            anyPassed = true;
            figures.add(port, rail);
        } else if (outcome == Outcome.NOT_JUDGED && problem != null) {
            whyNotJudged.putIfAbsent(port, problem);
        }
    }

    boolean anyPassed() {
        return anyPassed;
    }

    /** Returns the usable, fast ports of which no test says anything yet. */
    List<Integer> unproven() {
        return IntStream.range(0, graph.size())
                .filter(port -> !graph.isKnownBad(port)
                        && graph.infoOf(port)
                                .filter(info -> info.isUsable()
                                        && !baseline.expectation(graph.hostOf(port), info)
                                                .minor())
                                .isPresent()
                        && !graph.hasEvidence(port))
                .boxed()
                .toList();
    }

    /** Adds the warnings about the ports of these hosts, and returns the ports that were tried but never judged. */
    List<FabricVerdict.Remark> conclude(BitSet hosts, Warnings warnings, Warnings notJudged) {
        Set<Integer> unproven = new HashSet<>(unproven());
        for (int port = 0; port < graph.size(); port++) {
            int host = graph.hostOf(port);
            if (!hosts.get(host) || graph.infoOf(port).isEmpty()) {
                continue;
            }
            String name = graph.infoOf(port).orElseThrow().name();
            String why = whyNotJudged.get(port);
            if (why != null) {
                (unproven.contains(port) ? notJudged : warnings)
                        .addExample("starved", new Both<>(host, host), name + " had a test with no result. In " + why);
            } else if (unproven.contains(port)) {
                warnings.add(host, name + " was not tested, because no working host had a port to pair it with.");
            }
            // A miscabled port is rerouted in every test, and each of its partners only in one.
            if (2 * reroutings[port] > tests[port]) {
                warnings.add(
                        host,
                        "The cable of " + name + " looks swapped: it reaches the other hosts on another rail than"
                                + " their port of that name and place does.");
            }
        }
        figures.forEachOddOne((port, text) -> warnings.add(
                graph.hostOf(port), graph.infoOf(port).orElseThrow().name() + " " + text));
        return notJudged.remarks();
    }
}
