package io.verbs4j.perf.fabric;

import io.verbs4j.perf.export.Exports;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.peers.Peer;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.support.RunInfo;
import io.verbs4j.perf.support.StopSignal;
import io.verbs4j.perf.support.ToolException;
import io.verbs4j.perf.verify.PairTest;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Rank 0. It waits for the other ranks to join, has them run the rounds, and reports. */
public final class Leader {
    private final Node node;
    private final Schedule schedule;
    private final Diagnostics diagnostics;
    private @Nullable FabricJsonWriter jsonWriter;
    private boolean jsonFailed;

    public Leader(Node node, Schedule schedule, @Nullable Path json, Diagnostics diagnostics) {
        this.node = node;
        this.schedule = schedule;
        this.diagnostics = diagnostics;
        jsonWriter = json == null ? null : new FabricJsonWriter(json);
    }

    /** Returns the status with which every rank exits. */
    public ExitStatus run(RunInfo run, Duration joinTimeout, Exports exports, PrintStream out)
            throws InterruptedException {
        Rounds rounds = schedule.rounds(node.peers.size());
        diagnostics.note(schedule.announce(
                rounds,
                Enrolment.criteriaOf(List.of(node.enrolment)),
                node.enrolment.inventory().usable().size()));
        try (StopSignal stop = new StopSignal();
                Roster roster = new Roster(node, diagnostics)) {
            List<Enrolment> ranks = roster.awaitAll(joinTimeout, stop);
            List<Inventory> inventories =
                    ranks.stream().map(Enrolment::inventory).toList();
            HostNames hosts = HostNames.of(
                    Peer.labels(node.peers), ranks.stream().map(Enrolment::host).toList());
            FabricSummary summary = new FabricSummary(hosts, inventories);
            writeJson(json ->
                    json.begin(new FabricJsonWriter.Head(hosts, rounds.pairs(), run, schedule.seed(), inventories)));
            FabricVerdict verdict = new FabricRun(
                            new LiveCluster(node, roster, stop, roundLimit(ranks)),
                            new ClusterJudge(hosts.names(), ranks),
                            diagnostics::note)
                    .run(rounds, (round, outcomes) -> {
                        summary.add(outcomes);
                        writeJson(json -> json.add(round, outcomes));
                    });
            // Report before any rank exits, because a launcher such as mpirun may then kill the rest.
            verdict.lines().forEach(out::println);
            out.flush();
            writeJson(json -> json.finish(verdict));
            summary.add(verdict.retests());
            ExitStatus judged = verdict.status(ranks.size());
            ExitStatus status = exports.write(
                    summary.conclude(verdict, jsonFailed ? judged.unstored() : judged, roster.ofOtherRelease));
            if (!stop.wasReceived()) {
                roster.dismiss(status);
            }
            return status;
        }
    }

    private static Duration roundLimit(List<Enrolment> ranks) {
        return PairTest.longest(
                ranks.stream()
                        .mapToInt(rank -> rank.inventory().usable().size())
                        .max()
                        .orElse(0),
                Enrolment.criteriaOf(ranks));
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
