package io.verbs4j.perf.session;

import io.verbs4j.VerbsException;
import io.verbs4j.perf.connect.ControlChannel;
import io.verbs4j.perf.connect.Door;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Planner;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.report.Advice;
import io.verbs4j.perf.report.Reports;
import io.verbs4j.perf.report.TextReport;
import io.verbs4j.perf.result.Row;
import java.io.PrintStream;
import java.util.List;

/** Meets one peer, or one after another, and runs a session with each. */
public final class Sessions {
    private Sessions() {}

    public static void run(Planner planner, Plan plan, PrintStream out, Advice advice) {
        // Listen before anything slow: C clients do not retry.
        try (Door door = Door.open(plan)) {
            Reports.check(plan.reporting());
            Session.check(plan, advice);
            do {
                if (plan.listens()) {
                    new TextReport(plan, out).waitingForClient();
                }
                try (ControlChannel channel = door.meet(advice::warn)) {
                    Session session = new Session(planner, door, channel, out, advice);
                    if (plan.meeting().keepsServing()) {
                        serve(session, plan, channel, advice);
                    } else {
                        door.stopListening();
                        session.run(plan);
                    }
                }
            } while (plan.meeting().keepsServing());
        }
    }

    /** Runs one test over a connection that is there already, and returns its rows without printing them. */
    public static List<Row> runOver(ControlChannel channel, Planner planner, Advice advice) {
        return new Session(planner, null, channel, advice.silenced().err(), advice).run(planner.plan());
    }

    private static void serve(Session session, Plan plan, ControlChannel channel, Advice advice) {
        try {
            session.run(plan);
        } catch (ToolException | VerbsException | IllegalArgumentException failure) {
            advice.warn("The test with " + channel.peer() + " failed; still serving. " + failure.getMessage());
        }
    }
}
