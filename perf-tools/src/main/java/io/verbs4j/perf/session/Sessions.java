package io.verbs4j.perf.session;

import io.verbs4j.VerbsException;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.Rendezvous;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Planner;
import io.verbs4j.perf.report.Reports;
import io.verbs4j.perf.report.TextReport;
import io.verbs4j.perf.result.Row;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.ToolException;
import java.io.PrintStream;
import java.util.List;

/** Meets one peer, or one after another, and runs a session with each. */
public final class Sessions {
    private Sessions() {}

    public static void run(Planner planner, Plan plan, PrintStream out, Diagnostics diagnostics) {
        // Listen before anything slow: C clients do not retry.
        try (Rendezvous rendezvous =
                Rendezvous.open(plan.connectionPlan(), plan.link().tuning().typeOfService())) {
            Reports.check(plan.reporting());
            Session.check(plan, diagnostics);
            do {
                if (plan.listens()) {
                    new TextReport(plan, out).waitingForClient();
                }
                try (ControlChannel channel = rendezvous.meet(diagnostics::warn)) {
                    Session session = new Session(planner, rendezvous, channel, out, diagnostics);
                    if (plan.connectionPlan().keepsServing()) {
                        serve(session, plan, channel, diagnostics);
                    } else {
                        rendezvous.stopListening();
                        session.run(plan);
                    }
                }
            } while (plan.connectionPlan().keepsServing());
        }
    }

    /** Runs one test over a connection that is there already, and returns its rows without printing them. */
    public static List<Row> runOver(ControlChannel channel, Planner planner, Diagnostics diagnostics) {
        return new Session(planner, null, channel, diagnostics.silenced().err(), diagnostics).run(planner.plan());
    }

    private static void serve(Session session, Plan plan, ControlChannel channel, Diagnostics diagnostics) {
        try {
            session.run(plan);
        } catch (ToolException | VerbsException | IllegalArgumentException failure) {
            diagnostics.warn("The test with " + channel.peer() + " failed; still serving. " + failure.getMessage());
        }
    }
}
