package io.verbs4j.perf.session;

import io.verbs4j.Device;
import io.verbs4j.Port;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.link.Buffers;
import io.verbs4j.perf.link.Route;
import io.verbs4j.perf.output.CounterGrowth;
import io.verbs4j.perf.output.Reports;
import io.verbs4j.perf.output.TextReport;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Planner;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.run.Placement;
import io.verbs4j.tools.host.PortChoice;
import io.verbs4j.tools.net.ControlChannel;
import io.verbs4j.tools.net.Rendezvous;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.StandardOutput;
import java.io.PrintStream;

/**
 * Runs an {@code ib_*} tool. It connects to one peer, or under --keep-serving to one after another, and prints each
 * test as it runs.
 */
public final class Sessions {
    private Sessions() {}

    public static void run(Planner given, Plan usual, PrintStream out, Diagnostics diagnostics) {
        boolean keepsServing = usual.connectionPlan().keepsServing();
        // Listen before doing anything slow, because C perftest clients do not retry.
        try (Rendezvous rendezvous = open(given, usual, diagnostics)) {
            Reports.check(usual.reporting());
            Planner planner = fitToHost(given, usual, diagnostics);
            Plan plan = planner.equals(given) ? usual : planner.plan();
            do {
                if (plan.listens()) {
                    new TextReport(plan, out).waitingForClient();
                }
                if (keepsServing) {
                    StandardOutput.requireWritable(out);
                }
                try (ControlChannel channel = rendezvous.meet(diagnostics::warn)) {
                    if (!keepsServing) {
                        rendezvous.stopListening();
                    }
                    TestResult result = new Session(planner, rendezvous, channel, out, diagnostics).run(plan);
                    if (result instanceof TestResult.Failed failed) {
                        if (!keepsServing) {
                            throw failed.cause();
                        }
                        diagnostics.warn(
                                "The test with " + channel.peer() + " failed; still serving. " + failed.message());
                    }
                }
                if (keepsServing) {
                    System.gc(); // Only a collection frees the direct memory of this client's lists.
                }
            } while (keepsServing);
        }
    }

    private static Rendezvous open(Planner given, Plan usual, Diagnostics diagnostics) {
        try {
            return Rendezvous.open(usual.connectionPlan(), usual.link().tuning().typeOfService());
        } catch (VerbsException noRdmaCm) {
            fitToHost(given, usual, diagnostics); // A device that cannot have rdma_cm at all is the better cause.
            throw noRdmaCm;
        }
    }

    /** Takes the default type of queue pair from the device, and finds mistakes on this side early, before a peer is waiting for it. */
    private static Planner fitToHost(Planner given, Plan usual, Diagnostics diagnostics) {
        Buffers.prepareFor(usual.memory());
        Port port = PortChoice.open(
                usual.link().device(), usual.link().port(), usual.mode().transport()::isOn);
        try (Device device = port.device()) {
            Planner planner = given.preferring(Transport.reliableOn(device.attributes()));
            Plan plan = planner.equals(given) ? usual : planner.plan();
            new CounterGrowth(port, plan.reporting().counters()).read();
            plan.within(Route.propose(port, plan, diagnostics.silenced()).largestMessage(plan.mode()));
            new Placement(plan.cores(), device.attributes().numaNode(), warning -> {}).close();
            return planner;
        }
    }
}
