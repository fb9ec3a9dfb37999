package io.verbs4j.check.verify;

import io.verbs4j.Mtu;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.verify.PairSteps.Failure;
import io.verbs4j.check.verify.PairSteps.Outcome;
import io.verbs4j.check.verify.PairSteps.Result;
import io.verbs4j.check.verify.RailMeasurement.Remark;
import io.verbs4j.perf.figures.LatencyRow;
import io.verbs4j.perf.figures.Row;
import io.verbs4j.perf.plan.Cores;
import io.verbs4j.perf.plan.Link;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Reporting;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.session.Engine;
import io.verbs4j.perf.session.TestResult;
import io.verbs4j.tools.net.ConnectionPlan;
import io.verbs4j.tools.net.ControlChannel;
import io.verbs4j.tools.support.Deadline;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.DriverTask;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** Measures a rail's latency with the engine of ib_write_lat, ib_read_lat and ib_send_lat, so that the figures are theirs. */
record LatencyTest(PairSteps steps, Criteria criteria, Traffic traffic) {
    private static final Duration STALL_LIMIT = Duration.ofSeconds(20);

    /** The JIT compiler's warm-up may take a third of this. */
    private static final Duration LIMIT = Duration.ofSeconds(45);

    private static final int SAMPLES_PER_SECOND = 100;
    private static final int MIN_SAMPLES = 200;
    private static final int MAX_SAMPLES = 5000;

    /** The engine's advice for these topics is an option of the ib_* tools. */
    private static final Set<String> OF_COMPILER = Set.of("warm-up", "compiler");

    private static final Diagnostics.Warning LACKED_CPU = new Diagnostics.Warning(
            "compiler",
            "The JVM had not optimised its loop, so its figure may be too high. Give the process more CPU time, or raise --seconds.");

    /** The median is 0 on a side that measures nothing. */
    record Measured(double medianUsec, List<Diagnostics.Warning> warnings) {}

    void run(Rail rail, Check check) {
        // A task that gets stuck here is half-way through the control connection, so its exception ends the whole test.
        Result<Measured> ours =
                new DriverTask<>(rail.ourPort().name(), LIMIT, () -> runInTunnel(plan(rail, check))).await();
        Outcome<Measured> outcome =
                steps.exchange(List.of(ours), LIMIT, Measured.class).getFirst();
        rail.problem = outcome.problem(check).orElse(null);
        if (rail.isWorking()) {
            rail.passed.add(check);
            rail.latencies.put(check, outcome.values().client().medianUsec);
            for (Side side : Side.values()) {
                outcome.values().at(side).warnings.stream()
                        .map(warning -> OF_COMPILER.contains(warning.topic()) ? LACKED_CPU : warning)
                        .forEach(warning -> rail.warnings.add(
                                new Remark(side, warning.topic(), "A latency test was disturbed. " + warning.text())));
            }
        }
    }

    /** The test has its own tunnel, so that one which fails half-way leaves the control connection usable. */
    private Result<Measured> runInTunnel(Plan plan) {
        Deadline deadline = Deadline.after(LIMIT);
        try (ControlChannel tunnel = steps.peer().channel().tunnel(LIMIT)) {
            return switch (Engine.run(plan, tunnel)) {
                case TestResult.Completed completed ->
                    new Result<>(new Measured(median(completed.rows()), completed.warnings()), null);
                case TestResult.Failed failed ->
                    new Result<>(
                            null,
                            new Failure(
                                    deadline.hasPassed()
                                            ? String.valueOf(
                                                    RailEndpoint.tooSlow(LIMIT).getMessage())
                                            : failed.message(),
                                    Finding.Action.NONE));
            };
        }
    }

    private static double median(List<Row> rows) {
        return !rows.isEmpty() && rows.getLast() instanceof LatencyRow row
                ? row.summary().median()
                : 0;
    }

    private Plan plan(Rail rail, Check check) {
        Tool tool = check.reads() ? Tool.READ_LAT : Check.usesSends(rail.ports) ? Tool.SEND_LAT : Tool.WRITE_LAT;
        // The CPU cannot poll GPU memory for the arrival of a plain write.
        Verb verb = tool == Tool.WRITE_LAT && criteria.gpu() ? Verb.WRITE_WITH_IMMEDIATE : tool.defaultVerb();
        Mode mode = Mode.of(verb, rail.ourPort().isEfa() ? Transport.SRD : Transport.RC);
        ControlChannel channel = steps.peer().channel();
        // The control connection is open already and serves one test, so the TCP port is unused.
        ConnectionPlan connection = ConnectionPlan.overTcp(channel.isClient() ? channel.peer() : null, 0, STALL_LIMIT);
        Traffic path = rail.inItsPartition(traffic);
        Link.Tuning usual = Link.Tuning.DEFAULT;
        Link link = new Link(
                rail.ourPort().device(),
                rail.ourPort().port(),
                rail.ourGidIndex() == Candidate.BY_LID ? null : rail.ourGidIndex(),
                false,
                Mtu.ofBytes(traffic.mtuBetween(rail.ports.client(), rail.ports.server())),
                null,
                null,
                new Link.Tuning(
                        usual.ackTimeout(),
                        usual.retryCount(),
                        path.serviceLevel(),
                        path.trafficClass(),
                        usual.flowLabels(),
                        usual.hopLimit(),
                        path.partitionKeyIndex(),
                        null),
                Link.Overrides.NONE);
        Load load = Load.withDefaults(
                tool,
                mode,
                Load.Sizes.defaultOf(tool),
                Load.Bound.ofIterations(
                        Math.clamp(criteria.length().toSeconds() * SAMPLES_PER_SECOND, MIN_SAMPLES, MAX_SAMPLES)),
                1);
        return new Plan(
                tool,
                mode,
                connection,
                link,
                load,
                steps.host().memoryFor(rail.ourPort()),
                Cores.DEFAULT,
                Reporting.DEFAULT);
    }
}
