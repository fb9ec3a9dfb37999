package io.verbs4j.perf.fabric;

import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.StopSignal;
import io.verbs4j.perf.support.ToolException;
import io.verbs4j.perf.verify.Criteria;
import io.verbs4j.perf.verify.Offer;
import io.verbs4j.perf.verify.PairTest;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rank 0. It waits for the other ranks to join, has them run the rounds, and reports. */
public final class Leader {
    private final Node node;
    private final Rounds rounds;
    private final List<String> hosts;
    private final Diagnostics diagnostics;
    private @Nullable FabricJsonWriter jsonWriter;
    private boolean jsonFailed;

    public Leader(Node node, int wantedRounds, @Nullable Path json, Diagnostics diagnostics) {
        this.node = node;
        this.diagnostics = diagnostics;
        rounds = Rounds.of(node.peers.size(), wantedRounds);
        hosts = Peer.labels(node.peers);
        jsonWriter = json == null ? null : new FabricJsonWriter(json);
    }

    /** Returns whether the cluster passed, and its results could be stored. */
    public boolean run(Duration joinTimeout, PrintStream out) throws InterruptedException {
        try (StopSignal stop = new StopSignal();
                Roster roster = new Roster(node, diagnostics)) {
            List<Enrolment> ranks = roster.awaitAll(joinTimeout, stop);
            writeJson(json -> json.begin(
                    hosts,
                    rounds.pairs(),
                    ranks.stream().map(Enrolment::inventory).toList()));
            FabricVerdict verdict = new FabricRun(
                            new LiveCluster(node, roster, stop, roundLimit(ranks)),
                            new ClusterJudge(hosts, ranks),
                            diagnostics::note)
                    .run(rounds, (round, outcomes) -> writeJson(json -> json.add(round, outcomes)));
            // Print before any rank exits, because a launcher such as mpirun may then kill the rest.
            verdict.lines().forEach(out::println);
            out.flush();
            writeJson(json -> json.finish(verdict));
            boolean passed = verdict.passed() && !jsonFailed;
            if (!stop.wasReceived()) {
                roster.dismiss(passed);
            }
            return passed;
        }
    }

    private static Duration roundLimit(List<Enrolment> ranks) {
        return PairTest.longest(
                ranks.stream()
                        .mapToInt(rank -> rank.inventory().usable().size())
                        .max()
                        .orElse(0),
                ranks.stream()
                        .flatMap(rank -> Stream.ofNullable(rank.offer()))
                        .map(Offer::criteria)
                        .reduce(Criteria.DEFAULT, Criteria::and));
    }

    /** A full disk costs the file its later rounds, but the run goes on and prints its verdict. */
    private void writeJson(Consumer<FabricJsonWriter> write) {
        try {
            if (jsonWriter != null) {
                write.accept(jsonWriter);
            }
        } catch (ToolException failure) {
            diagnostics.error(failure.getMessage() + " The run goes on without the file.");
            jsonWriter = null;
            jsonFailed = true;
        }
    }
}
