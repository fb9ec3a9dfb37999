package io.verbs4j.perf.session;

import io.verbs4j.Device;
import io.verbs4j.Port;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.connect.Agreement;
import io.verbs4j.perf.connect.CmDoor;
import io.verbs4j.perf.connect.ControlChannel;
import io.verbs4j.perf.connect.Door;
import io.verbs4j.perf.connect.KeyExchange;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.connect.Version;
import io.verbs4j.perf.link.Buffers;
import io.verbs4j.perf.link.Endpoint;
import io.verbs4j.perf.link.PortChoice;
import io.verbs4j.perf.link.Rails;
import io.verbs4j.perf.link.Route;
import io.verbs4j.perf.plan.Link;
import io.verbs4j.perf.plan.Meeting;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Planner;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.report.Advice;
import io.verbs4j.perf.report.Reports;
import io.verbs4j.perf.result.Row;
import io.verbs4j.perf.run.Placement;
import io.verbs4j.perf.run.Watchdog;
import java.io.PrintStream;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One test with a peer that has just been met: agrees on it, finds the port, and hands over to the tool's schedule. */
record Session(Planner planner, @Nullable Door door, ControlChannel channel, PrintStream out, Advice advice) {
    /** Finds what is wrong on this side before there is a peer to keep waiting. */
    static void check(Plan plan, Advice advice) {
        Buffers.prepareFor(plan.memory());
        Port port = PortChoice.open(plan.link());
        try (Device device = port.device()) {
            plan.within(Route.propose(port, plan, advice.silenced()).mtu());
            new Placement(plan.cores(), device.attributes().numaNode(), warning -> {}).close();
        }
    }

    List<Row> run(Plan wished) {
        Reports reports;
        try {
            Version peer = Version.trade(channel);
            reports = measure(Agreement.reach(channel, planner, wished), peer);
        } catch (ToolException | VerbsException | IllegalArgumentException failure) {
            channel.confess(String.valueOf(failure.getMessage()));
            throw failure;
        }
        reports.finish();
        return reports.rows();
    }

    private Reports measure(Plan agreed, Version peer) {
        Port port = openPort(agreed);
        // The watchdog's thread starts before we move, so that it does not inherit our core.
        try (Device device = port.device();
                Watchdog watchdog = new Watchdog(channel);
                Placement placement =
                        new Placement(agreed.cores(), device.attributes().numaNode(), advice::warn)) {
            Route proposed = Route.propose(port, agreed, advice);
            placement.enter(0);
            Opening opening = Opening.negotiate(channel, peer, agreed, proposed.mtu(), proposed.outstandingReads());
            Route route = proposed.toward(agreed, channel.localAddress(), opening.peerMtu(), advice);
            Plan plan = agreed.within(route.mtu());
            Endpoint.Joiner joiner = plan.meeting().carrier() == Meeting.Carrier.CM_ALL
                    ? (domain, options) -> cmDoor().join(channel, domain, options)
                    : null;
            Reports reports = new Reports(plan, out, advice);
            Stage stage = new Stage(
                    plan,
                    route,
                    opening,
                    channel,
                    new KeyExchange(channel, peer),
                    joiner,
                    watchdog,
                    placement,
                    reports,
                    advice);
            (plan.tool().measuresBandwidth() ? new BandwidthSchedule(stage) : new LatencySchedule(stage)).run();
            return reports;
        }
    }

    private CmDoor cmDoor() {
        if (door instanceof CmDoor cm) {
            return cm;
        }
        throw new ToolException("The client asks for -R, and this server listens on TCP. Pass -R to both sides.");
    }

    private Port openPort(Plan plan) {
        Link link = plan.link();
        Optional<Port> routed = channel.cmPort();
        if (routed.isPresent() && plan.meeting().carrier() == Meeting.Carrier.CM_ALL) {
            String device = routed.get().device().name();
            if (link.device() != null && !device.equals(link.device())) {
                advice.warn("Under -R the address chooses the device: using " + routed.get() + ", not " + link.device()
                        + ". To test that one, connect to or from its address.");
            }
            return PortChoice.open(link.on(device, routed.get().number()));
        }
        Port usual = PortChoice.open(link);
        boolean noChoice =
                usual.device().attributes().portCount() == 1 && Device.names().size() == 1;
        if (link.device() != null || link.port() != null || noChoice) {
            return usual;
        }
        Rails.Rail owner = Rails.owning(channel.localAddress())
                .filter(rail -> !rail.is(usual))
                .orElse(null);
        String address = channel.localAddress().getHostAddress();
        if (owner == null) {
            advice.note("Using " + PortChoice.label(usual) + "; -d and -i choose another.");
        } else if (channel.peerIsVerbs4j()) {
            usual.device().close();
            advice.note("Using " + owner + ", which has our address " + address + "; -d and -i choose another.");
            return PortChoice.open(link.on(owner.device(), owner.port()));
        } else {
            advice.warn("Our address " + address + " is on " + owner + ", but this tests " + usual
                    + ", since a C peer would not follow. Pass -d to both sides to choose the rail.");
        }
        return usual;
    }
}
