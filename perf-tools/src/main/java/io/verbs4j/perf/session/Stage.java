package io.verbs4j.perf.session;

import io.verbs4j.perf.connect.ControlChannel;
import io.verbs4j.perf.connect.KeyExchange;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.link.Endpoint;
import io.verbs4j.perf.link.Route;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.report.Advice;
import io.verbs4j.perf.report.Reports;
import io.verbs4j.perf.run.Placement;
import io.verbs4j.perf.run.Watchdog;
import org.jspecify.annotations.Nullable;

/** What is in place once the two sides have agreed. The joiner is there under -R. */
record Stage(
        Plan plan,
        Route route,
        Opening opening,
        ControlChannel channel,
        KeyExchange keys,
        Endpoint.@Nullable Joiner joiner,
        Watchdog watchdog,
        Placement placement,
        Reports reports,
        Advice advice) {}
