package io.verbs4j.perf.verify;

import io.verbs4j.perf.net.ConnectionPlan;
import io.verbs4j.perf.plan.Cores;
import io.verbs4j.perf.plan.Link;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Reporting;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.plan.Verb;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Plans the checks of one rail.
 *
 * @param rail this side's port
 * @param server the peer's address if this side is the client, else null
 */
record CheckPlanner(Criteria agreed, Rail rail, @Nullable String server) {
    /** This is shorter than the tools' default, so that a dead rail does not hold up the others for long. */
    private static final Duration STALL_LIMIT = Duration.ofSeconds(20);

    private static final int FEW_MESSAGES = 5;
    private static final int VALIDATED_SIZE = 256 << 10;
    private static final int BANDWIDTH_QUEUE_PAIRS = 2;
    private static final int LATENCY_SAMPLES = 200;

    Plan plan(Check check, Memory memory) {
        Mode mode = mode(check);
        // The control connection is open already and serves one test, so the TCP port and the memory limit are unused.
        ConnectionPlan connection =
                new ConnectionPlan(server, 0, ConnectionPlan.Carrier.TCP, null, false, STALL_LIMIT, false, 0);
        Integer gidIndex = rail.gidIndex() == Rail.BY_LID ? null : rail.gidIndex();
        Link link = new Link(rail.device(), rail.port(), gidIndex, false, null, null, null, Link.Tuning.DEFAULT);
        return new Plan(
                check.tool, mode, connection, link, load(check, mode), memory, Cores.DEFAULT, Reporting.DEFAULT);
    }

    private Mode mode(Check check) {
        // The CPU cannot poll GPU memory for the arrival of a plain write.
        Verb verb = check == Check.WRITE_LATENCY && agreed.gpu() ? Verb.WRITE_WITH_IMMEDIATE : check.tool.defaultVerb();
        boolean validatesBothWays = check.kind == Check.Kind.DATA;
        return new Mode(verb, Transport.RC, validatesBothWays, false, false, validatesBothWays, false);
    }

    private Load load(Check check, Mode mode) {
        Load.Sizes sizes =
                check.kind == Check.Kind.DATA ? Load.Sizes.only(VALIDATED_SIZE) : Load.Sizes.defaultOf(check.tool);
        Load.Bound bound = switch (check.kind) {
            case REACHABILITY, DATA -> Load.Bound.ofIterations(FEW_MESSAGES);
            case BANDWIDTH -> Load.Bound.ofSeconds(agreed.secondsEach());
            case LATENCY -> Load.Bound.ofIterations(LATENCY_SAMPLES);
        };
        int queuePairs = check.kind == Check.Kind.BANDWIDTH ? BANDWIDTH_QUEUE_PAIRS : 1;
        return Load.withDefaults(check.tool, mode, sizes, bound, queuePairs);
    }
}
