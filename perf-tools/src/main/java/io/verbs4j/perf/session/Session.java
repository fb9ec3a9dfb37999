package io.verbs4j.perf.session;

import io.verbs4j.Device;
import io.verbs4j.Port;
import io.verbs4j.perf.connect.ControlChannel;
import io.verbs4j.perf.connect.Dialer;
import io.verbs4j.perf.connect.Listener;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.connect.PortChoice;
import io.verbs4j.perf.connect.Route;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.report.Advice;
import io.verbs4j.perf.report.TextReport;
import io.verbs4j.perf.run.Placement;
import io.verbs4j.perf.run.Watchdog;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One test from start to end: finds the port and the peer, and hands over to the tool's schedule. */
public final class Session {
    private Session() {}

    public static void run(Plan plan, TextReport report, Advice advice) {
        // Bind before anything slow: C clients do not retry.
        try (Listener listener = plan.isServer() ? Listener.bind(plan.tcpPort()) : null) {
            Port port = PortChoice.open(plan.link(), advice::note);
            try (Device device = port.device();
                    Placement placement =
                            new Placement(plan.cores(), device.attributes().numaNode(), advice::warn)) {
                Route proposed = Route.propose(port, plan, advice);
                // The watchdog's thread starts before we move, so that it does not inherit our core.
                try (ControlChannel channel = meetPeer(plan, listener, report, advice);
                        Watchdog watchdog = new Watchdog(channel)) {
                    placement.enter(0);
                    Opening opening = Opening.negotiate(channel, plan, proposed.mtu(), proposed.outstandingReads());
                    Route route = proposed.toward(channel.localAddress(), opening.peerMtu(), advice);
                    Stage stage = new Stage(plan, route, opening, channel, watchdog, placement, report, advice);
                    (plan.tool().measuresBandwidth() ? new BandwidthSchedule(stage) : new LatencySchedule(stage)).run();
                }
            }
        }
    }

    private static ControlChannel meetPeer(Plan plan, @Nullable Listener listener, TextReport report, Advice advice) {
        if (listener == null) {
            return Dialer.dial(Objects.requireNonNull(plan.host()), plan.tcpPort(), Dialer.PATIENCE);
        }
        report.waitingForClient();
        return listener.accept(advice::warn);
    }
}
