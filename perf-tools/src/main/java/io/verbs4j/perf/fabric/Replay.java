package io.verbs4j.perf.fabric;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.verify.Criteria;
import io.verbs4j.perf.verify.Offer;
import io.verbs4j.perf.verify.RailJudgement;
import io.verbs4j.perf.verify.RailJudgement.Outcome;
import io.verbs4j.perf.verify.Side;
import io.verbs4j.perf.verify.Traffic;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;

/** Locates faults from the stored rounds of a run that never reached its verdict. There are no retests to confirm them. */
public final class Replay {
    private final List<String> names;
    private final ClusterJudge judge;
    private final TestGraph graph;

    /** A rank whose inventory has no name and no ports never took part. */
    public Replay(List<String> names, List<Inventory> inventories) {
        this.names = names;
        judge = new ClusterJudge(
                names,
                inventories.stream()
                        .map(host -> host.isUnknown()
                                ? Enrolment.ABSENT
                                : new Enrolment(
                                        "",
                                        new Offer(host, Criteria.DEFAULT, Traffic.DEFAULT, -1, 0, 0, Map.of()),
                                        null))
                        .toList());
        graph = judge.graph;
    }

    /** The pair's ranks must be among the hosts. */
    public void add(PairOutcome pair) {
        if (pair.status() == PairOutcome.Status.NOT_RUN) {
            return;
        }
        Rounds.Pair ranks = pair.ranks();
        Outcome control =
                Objects.requireNonNullElse(pair.outcome(), pair.problem() == null ? Outcome.PASSED : Outcome.BROKEN);
        graph.add(graph.controlPort(ranks.high()), graph.controlPort(ranks.low()), control, 0, pair.problem());
        if (control != Outcome.BROKEN) {
            graph.noteConnection(
                    ranks.low(), ranks.high(), pair.rails().stream().anyMatch(rail -> rail.writeGbps() > 0));
        }
        for (PairOutcome.OnRail rail : pair.rails()) {
            OptionalInt low = portOf(ranks.low(), rail, Side.SERVER);
            OptionalInt high = portOf(ranks.high(), rail, Side.CLIENT);
            if (low.isPresent() && high.isPresent()) {
                double link = graph.infoOf(low.getAsInt()).orElseThrow().rate();
                int percent = Math.clamp(Math.round(100 * rail.writeGbps() / link), 0, 100);
                graph.add(high.getAsInt(), low.getAsInt(), rail.judged(), percent, rail.problem());
            }
        }
    }

    /** Finds one end of a rail, and notes its physical errors. The lower rank was the server. */
    private OptionalInt portOf(int host, PairOutcome.OnRail rail, Side side) {
        String device =
                side == Side.SERVER ? rail.devices().low() : rail.devices().high();
        OptionalInt port = judge.direct
                .portsOf(host, device)
                .filter(each -> graph.infoOf(each).orElseThrow().isUsable())
                .findFirst();
        if (port.isPresent() && !rail.counters().isEmpty()) {
            RailJudgement.physicalErrors(
                            graph.infoOf(port.getAsInt()).orElseThrow(),
                            side == Side.SERVER
                                    ? rail.counters().getFirst()
                                    : rail.counters().getLast())
                    .ifPresent(text -> judge.direct.add(host, device, "counters", text));
        }
        return port;
    }

    /** What the rounds so far show. */
    public record Conclusion(List<FabricVerdict.Suspect> suspects, List<FabricVerdict.Remark> isolated) {}

    public Conclusion conclude() {
        FaultLocator located = judge.locate();
        return new Conclusion(
                judge.suspects(located, Set.of()),
                located.isolated.stream()
                        .map(new FaultMessages(graph, names)::isolated)
                        .toList());
    }
}
