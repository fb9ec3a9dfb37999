package io.verbs4j.perf.session;

import io.verbs4j.Device;
import io.verbs4j.Port;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.host.PortChoice;
import io.verbs4j.perf.host.Rails;
import io.verbs4j.perf.link.Buffers;
import io.verbs4j.perf.link.Endpoint;
import io.verbs4j.perf.link.Route;
import io.verbs4j.perf.net.ConnectionPlan;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.RdmaCmRendezvous;
import io.verbs4j.perf.net.Rendezvous;
import io.verbs4j.perf.plan.Link;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Planner;
import io.verbs4j.perf.protocol.Handshake;
import io.verbs4j.perf.protocol.KeyExchange;
import io.verbs4j.perf.protocol.OptionNegotiation;
import io.verbs4j.perf.protocol.Version;
import io.verbs4j.perf.report.Reports;
import io.verbs4j.perf.result.Row;
import io.verbs4j.perf.run.Placement;
import io.verbs4j.perf.run.Watchdog;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.ToolException;
import java.io.PrintStream;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One test with a peer that has just been met: agrees on it, finds the port, and hands over to the tool's schedule. */
record Session(
        Planner planner,
        @Nullable Rendezvous rendezvous,
        ControlChannel channel,
        PrintStream out,
        Diagnostics diagnostics) {
    /** Finds what is wrong on this side before there is a peer to keep waiting. */
    static void check(Plan plan, Diagnostics diagnostics) {
        Buffers.prepareFor(plan.memory());
        Port port = PortChoice.open(plan.link().device(), plan.link().port());
        try (Device device = port.device()) {
            plan.within(Route.propose(port, plan, diagnostics.silenced()).mtu());
            new Placement(plan.cores(), device.attributes().numaNode(), warning -> {}).close();
        }
    }

    List<Row> run(Plan wished) {
        Reports reports;
        try {
            Version peer = Version.trade(channel);
            reports = measure(OptionNegotiation.reach(channel, planner, wished), peer);
        } catch (ToolException | VerbsException | IllegalArgumentException failure) {
            channel.sendFailure(String.valueOf(failure.getMessage()));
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
                        new Placement(agreed.cores(), device.attributes().numaNode(), diagnostics::warn)) {
            Route proposed = Route.propose(port, agreed, diagnostics);
            placement.enter(0);
            Handshake handshake =
                    Handshake.negotiate(channel, peer, agreed, proposed.mtu(), proposed.outstandingReads());
            Route route = proposed.toward(agreed, channel.localAddress(), handshake.peerMtu(), diagnostics);
            Plan plan = agreed.within(route.mtu());
            Endpoint.Joiner joiner = plan.connectionPlan().carrier() == ConnectionPlan.Carrier.CM_ALL
                    ? (domain, options) -> cmRendezvous().join(channel, domain, options)
                    : null;
            Reports reports = new Reports(plan, out, diagnostics);
            TestContext context = new TestContext(
                    plan,
                    route,
                    handshake,
                    channel,
                    new KeyExchange(channel, peer),
                    joiner,
                    watchdog,
                    placement,
                    reports,
                    diagnostics);
            (plan.tool().measuresBandwidth() ? new BandwidthDriver(context) : new LatencyDriver(context)).run();
            return reports;
        }
    }

    private RdmaCmRendezvous cmRendezvous() {
        if (rendezvous instanceof RdmaCmRendezvous cm) {
            return cm;
        }
        throw new ToolException("The client asks for -R, and this server listens on TCP. Pass -R to both sides.");
    }

    private Port openPort(Plan plan) {
        Link link = plan.link();
        Optional<Port> routed = channel.cmPort();
        if (routed.isPresent() && plan.connectionPlan().carrier() == ConnectionPlan.Carrier.CM_ALL) {
            String device = routed.get().device().name();
            if (link.device() != null && !device.equals(link.device())) {
                diagnostics.warn("Under -R the address chooses the device: using " + routed.get() + ", not "
                        + link.device() + ". To test that one, connect to or from its address.");
            }
            return PortChoice.open(device, routed.get().number());
        }
        Port usual = PortChoice.open(link.device(), link.port());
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
            diagnostics.note("Using " + PortChoice.label(usual) + "; -d and -i choose another.");
        } else if (channel.peerIsVerbs4j()) {
            usual.device().close();
            diagnostics.note("Using " + owner + ", which has our address " + address + "; -d and -i choose another.");
            return PortChoice.open(owner.device(), owner.port());
        } else {
            diagnostics.warn("Our address " + address + " is on " + owner + ", but this tests " + usual
                    + ", since a C peer would not follow. Pass -d to both sides to choose the rail.");
        }
        return usual;
    }
}
