package io.verbs4j.perf.verify;

import io.verbs4j.VerbsException;
import io.verbs4j.perf.host.PortCounters;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.Unit;
import io.verbs4j.perf.result.BandwidthRow;
import io.verbs4j.perf.result.LatencyRow;
import io.verbs4j.perf.result.Row;
import io.verbs4j.perf.session.Engine;
import io.verbs4j.perf.session.TestResult;
import io.verbs4j.perf.support.Deadline;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs the checks of a rail in step with the peer, and collects what both sides saw. It judges nothing. */
record RailTester(VerifyProtocol peer, Criteria agreed, MemoryChoice memory, Path sys) {
    /** How much longer than planned a check may take. A lossy rail can creep on for minutes without ever stalling. */
    private static final Duration GRACE = Duration.ofSeconds(30);

    RailMeasurement measure(Rail.Shared rail) {
        PortCounters counters =
                PortCounters.of(sys, rail.ours().device(), rail.ours().port());
        Map<String, Long> before = counters.read();
        List<RailMeasurement.CheckRun> runs = new ArrayList<>();
        for (Check check : Check.values()) {
            CheckOutcome ours = run(check, rail.ours());
            runs.add(new RailMeasurement.CheckRun(check, ours, peer.exchangeOutcome(ours)));
            if (runs.getLast().failed()) {
                break;
            }
        }
        Map<String, Long> moved = counters.movedSince(before);
        return new RailMeasurement(rail, runs, moved, peer.exchangeCounters(moved));
    }

    /** Each check has its own tunnel, so that one which fails half-way leaves the control connection usable. */
    private CheckOutcome run(Check check, Rail rail) {
        ControlChannel channel = peer.channel();
        CheckPlanner planner = new CheckPlanner(agreed, rail, channel.isClient() ? channel.peer() : null);
        Deadline deadline =
                Deadline.after(GRACE.plusSeconds(check.kind == Check.Kind.BANDWIDTH ? agreed.secondsEach() : 0));
        try (ControlChannel tunnel = channel.tunnel(deadline.timeout())) {
            return switch (planAndRun(planner, check, tunnel)) {
                case TestResult.Completed completed ->
                    new CheckOutcome.Measured(figureOf(completed.rows()), completed.warnings());
                case TestResult.Failed _
                when deadline.hasPassed() ->
                    new CheckOutcome.Failed(
                            "It did not finish within " + deadline.timeout().toSeconds()
                                    + " s. Look for packet loss on this rail.",
                            false);
                case TestResult.Failed failed ->
                    new CheckOutcome.Failed(failed.message(), failed.origin() == TestResult.Origin.PEER);
            };
        }
    }

    private TestResult planAndRun(CheckPlanner planner, Check check, ControlChannel tunnel) {
        Memory buffers;
        try {
            buffers = memory.forDevice(planner.rail().device(), sys);
        } catch (VerbsException gpusNotListed) {
            return new TestResult.Failed(gpusNotListed, List.of());
        }
        return Engine.run(planner.plan(check, buffers), tunnel);
    }

    private static double figureOf(List<Row> rows) {
        if (rows.isEmpty()) {
            return 0;
        }
        return switch (rows.getLast()) {
            case BandwidthRow bandwidth -> Unit.GIGABITS.of(bandwidth.total().averageBytesPerSecond());
            case LatencyRow latency -> latency.summary().median();
        };
    }
}
