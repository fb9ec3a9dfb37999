package io.verbs4j.perf.session;

import io.verbs4j.perf.connect.ControlChannel;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.connect.Route;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.report.Advice;
import io.verbs4j.perf.report.TextReport;
import io.verbs4j.perf.run.Placement;
import io.verbs4j.perf.run.Watchdog;

/** What is in place once the two sides have met. */
record Stage(
        Plan plan,
        Route route,
        Opening opening,
        ControlChannel channel,
        Watchdog watchdog,
        Placement placement,
        TextReport report,
        Advice advice) {}
