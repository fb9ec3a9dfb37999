package io.verbs4j.perf.session;

import io.verbs4j.Device;
import io.verbs4j.Port;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.figures.Hosts;
import io.verbs4j.perf.link.Joiner;
import io.verbs4j.perf.link.Route;
import io.verbs4j.perf.output.Reports;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Planner;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.protocol.Handshake;
import io.verbs4j.perf.protocol.Introduction;
import io.verbs4j.perf.protocol.KeyExchange;
import io.verbs4j.perf.protocol.OptionNegotiation;
import io.verbs4j.perf.protocol.Version;
import io.verbs4j.perf.run.Placement;
import io.verbs4j.perf.run.Watchdog;
import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.net.ControlChannel;
import io.verbs4j.tools.net.PeerException;
import io.verbs4j.tools.net.RdmaCmRendezvous;
import io.verbs4j.tools.net.Rendezvous;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.ToolException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** One test with one peer. It agrees on the options, opens the port, and hands over to the tool's driver. */
final class Session {
    private final Planner planner;
    private final @Nullable Rendezvous rendezvous;
    private final ControlChannel channel;
    private final PrintStream out;
    private final Diagnostics diagnostics;
    private final List<Diagnostics.Warning> warnings = new CopyOnWriteArrayList<>();

    /** The rendezvous is needed only under -R, where it also connects the test's queue pairs. */
    Session(
            Planner planner,
            @Nullable Rendezvous rendezvous,
            ControlChannel channel,
            PrintStream out,
            Diagnostics diagnostics) {
        this.planner = planner;
        this.rendezvous = rendezvous;
        this.channel = channel;
        this.out = out;
        this.diagnostics = diagnostics.withWarningListener(warnings::add);
    }

    TestResult run(Plan requested) {
        try {
            Reports reports = runWithPeer(requested);
            // A file that cannot be written, or a missed pass mark, fails only this side.
            reports.finish();
            return new TestResult.Completed(List.copyOf(reports.rows()), List.copyOf(warnings));
        } catch (ToolException | VerbsException | IllegalArgumentException failure) {
            return new TestResult.Failed(failure, List.copyOf(warnings));
        }
    }

    private Reports runWithPeer(Plan requested) {
        Optional<String> untested = Optional.empty();
        try {
            Duration timeLimit = requested.connectionPlan().timeLimit();
            if (timeLimit != null) {
                channel.endAfter(timeLimit);
            }
            Version peer = Version.trade(channel);
            peer.requireOurRevision(channel);
            untested = peer.describeIfUntested();
            Plan agreed = OptionNegotiation.reach(channel, planner, requested);
            new ResourceLimits(agreed, Linux.SYSFS).requireTimeForRun();
            return measure(agreed, peer);
        } catch (ToolException | VerbsException | IllegalArgumentException failure) {
            channel.sendFailure(String.valueOf(failure.getMessage()));
            if (failure instanceof PeerException && untested.isPresent()) {
                throw new ToolException(failure.getMessage() + " " + untested.get(), failure);
            }
            throw failure;
        } catch (OutOfMemoryError full) {
            ToolException failure = ToolException.outOfMemory(full);
            channel.sendFailure(String.valueOf(failure.getMessage()));
            throw failure;
        }
    }

    private Reports measure(Plan agreed, Version peer) {
        Port port = new SessionPort(channel, diagnostics).open(agreed);
        // The watchdog's thread starts before this thread is pinned, so that it does not inherit the CPU affinity.
        try (Device device = port.device();
                Watchdog watchdog = new Watchdog(channel);
                Placement placement =
                        new Placement(agreed.cores(), device.attributes().numaNode(), diagnostics::warn)) {
            Route proposed = Route.propose(port, agreed, diagnostics);
            placement.enter(0);
            Handshake handshake = Handshake.negotiate(
                    channel,
                    peer,
                    agreed,
                    proposed.mtu(),
                    proposed.outstandingReads(),
                    mtu -> agreed.mode()
                            .transport()
                            .largestMessage(port, mtu, agreed.mode().verb()));
            Route route = proposed.toward(agreed, channel.localAddress(), handshake.peerMtu(), diagnostics);
            Plan plan = agreed.within(route.largestMessage(agreed.mode()));
            Introduction own = Introduction.ofThisHost(plan.connectsThroughCm() ? null : route.gid());
            Introduction theirs = own.exchange(channel, peer);
            PeerWarnings.ofRoceVersions(own, theirs).ifPresent(diagnostics::warn);
            PeerWarnings.ofDataPlacement(plan, device.attributes(), peer).ifPresent(diagnostics::warn);
            PeerWarnings.ofLastByte(plan, port).ifPresent(diagnostics::warn);
            Hosts hosts = new Hosts(own.host(), theirs.host().isEmpty() ? null : theirs.host(), channel.peer());
            Reports reports = new Reports(plan, planner.commandLine(), hosts, port, out, diagnostics);
            KeyExchange keys = new KeyExchange(channel, peer);
            TestContext context = new TestContext(
                    plan,
                    route,
                    handshake,
                    channel,
                    keys,
                    joiner(plan, keys),
                    watchdog,
                    placement,
                    reports,
                    diagnostics);
            (plan.tool().measuresBandwidth() ? new BandwidthDriver(context) : new LatencyDriver(context)).run();
            return reports;
        }
    }

    private @Nullable Joiner joiner(Plan plan, KeyExchange keys) {
        if (!plan.connectsThroughCm()) {
            return null;
        }
        if (rendezvous instanceof RdmaCmRendezvous cm) {
            return plan.mode().transport() == Transport.UD
                    ? new DatagramJoiner(cm, channel, keys, plan)
                    : new ConnectionJoiner(cm, channel, keys);
        }
        throw new ToolException("The client asks for -R, and this server listens on TCP. Pass -R to both sides.");
    }
}
