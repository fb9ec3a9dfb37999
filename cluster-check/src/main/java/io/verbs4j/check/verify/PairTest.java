package io.verbs4j.check.verify;

import io.verbs4j.Operation;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.verify.PairSteps.Outcome;
import io.verbs4j.check.verify.RailMeasurement.Problem;
import io.verbs4j.check.verify.RailMeasurement.Remark;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.net.ControlChannel;
import io.verbs4j.tools.net.DocumentChannel;
import io.verbs4j.tools.net.PeerException;
import io.verbs4j.tools.net.Token;
import io.verbs4j.tools.support.Phrases;
import io.verbs4j.tools.support.StrictJson;
import io.verbs4j.tools.support.ToolException;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/**
 * One side of the test of two hosts. It finds the rails, checks their data, loads them, measures their latency and reads
 * their counters. It judges nothing, and its own thread never calls a driver, so it always ends.
 */
public final class PairTest {
    private static final String GREETING = "verify 4";

    private static final Duration GLANCE = Duration.ofMillis(400);
    private static final Duration CLOSER_LOOK = Duration.ofSeconds(2);

    /** Less traffic than this share of a link, such as a monitor's, takes no test below its mark. */
    private static final double BUSY_SHARE = 0.01;

    private final PairSteps steps;
    private final Both<Offer> offers;
    private final Criteria criteria;
    private final Traffic traffic;
    private List<Remark> whyTurns = List.of();
    private List<Rail> rails = List.of();
    private volatile PairMeasurement soFar;

    /** Greets the peer, which must be a verbs4j tool, and exchanges offers with it. */
    public PairTest(ControlChannel channel, LocalHost host) {
        List<String> greeting = channel.exchangeStrings(List.of(GREETING));
        Token.requireNoneIn(greeting, channel);
        if (greeting.getFirst().equals(Token.REFUSED)) {
            throw new PeerException("The peer at " + channel.peer() + " refused us: " + greeting.getLast());
        }
        if (!greeting.equals(List.of(GREETING))) {
            throw greeting.getFirst().startsWith("verify ")
                    ? PeerException.ofAnotherRelease(channel.peer())
                    : new PeerException("The peer at " + channel.peer()
                            + " is not running 'verbs4j verify'. Run that on both sides.");
        }
        Side side = channel.isClient() ? Side.CLIENT : Side.SERVER;
        steps = new PairSteps(new DocumentChannel(channel), host, side);
        Offer theirs = (Offer) steps.peer()
                .exchange(host.offer(), StrictJson.MAPPER.constructType(Offer.class), channel.stepTimeout());
        offers = Both.of(side, host.offer(), theirs.checked());
        criteria = host.offer().criteria().and(theirs.criteria());
        traffic = host.offer().traffic().with(theirs.traffic());
        soFar = new PairMeasurement(criteria, List.of(), List.of(), null);
    }

    /** Returns a time that no test of so many rails exceeds, even if each of them creeps through every step. */
    public static Duration longest(int rails, Criteria criteria) {
        return criteria.length().multipliedBy(10).plusMinutes(2).multipliedBy(rails + 2L);
    }

    public Side side() {
        return steps.side();
    }

    public Both<Offer> offers() {
        return offers;
    }

    /** Returns what has been measured until now. Any thread may call it. */
    public PairMeasurement stoppedBy(String cause) {
        return soFar.interruptedBy(cause);
    }

    /** Runs the test. If the peer is lost, the measurement has what was known by then. */
    public PairMeasurement run() {
        try {
            rails = new RailFinder(steps, offers, traffic).find();
            publish();
            // Probes that got no answer count as retransmissions, which must not be taken to explain a low figure.
            readCounters(CableErrors::counts);
            skipBusy(rails, GLANCE);
            List<Rail> working = rails.stream().filter(Rail::isWorking).toList();
            RailTurns turns =
                    new RailTurns(offers, working, rail -> specOf(rail).pinnedBytes());
            whyTurns = turns.reasons();
            turns.groups().forEach(group -> checkAndLoad(new RailGroup(steps, group)));
            // A job may have started meanwhile, or have paused during the first look.
            skipBusy(
                    rails.stream()
                            .filter(rail ->
                                    rail.bandwidths.values().stream().anyMatch(bandwidth -> bandwidth.alone() != null))
                            .toList(),
                    CLOSER_LOOK);
            readCounters(_ -> true);
            LatencyTest latency = new LatencyTest(steps, criteria, traffic);
            for (Check check : List.of(Check.WRITE_LATENCY, Check.READ_LATENCY)) {
                new RailGroup(steps, rails).ableTo(check).working().forEach(rail -> latency.run(rail, check));
                publish();
            }
            readCounters(CableErrors::counts);
            return soFar;
        } catch (ToolException failure) {
            steps.peer().channel().sendFailure(String.valueOf(failure.getMessage()));
            publish();
            return stoppedBy(String.valueOf(failure.getMessage()));
        }
    }

    /** Sets the rails aside whose ports carry a job's traffic while we send nothing. */
    private void skipBusy(List<Rail> some, Duration time) {
        List<Rail> watched = some.stream()
                .filter(rail -> !criteria.loadBusy() && rail.ports.stream().noneMatch(PortInfo::software))
                .toList();
        new RailGroup(steps, watched)
                .measure(
                        Check.WRITE_BANDWIDTH,
                        time,
                        Double.class,
                        rail -> steps.host().trafficOf(rail.ourPort(), time))
                .forEach((rail, gbps) -> {
                    for (Side side : Side.values()) {
                        PortInfo port = rail.ports.at(side);
                        if (gbps.at(side) > BUSY_SHARE * port.rate()) {
                            rail.busy = new Remark(
                                    side,
                                    "busy",
                                    port.name() + " carries " + Phrases.gbps(gbps.at(side))
                                            + " of other traffic, so it was not judged.");
                            rail.bandwidths.clear();
                            rail.passed.removeAll(List.of(Check.WRITE_BANDWIDTH, Check.READ_BANDWIDTH));
                        }
                    }
                });
    }

    private void publish() {
        soFar = new PairMeasurement(
                criteria, rails.stream().map(rail -> rail.measurement(traffic)).toList(), whyTurns, null);
    }

    private RailEndpoint.Spec specOf(Rail rail) {
        return RailEndpoint.Spec.forLoad(
                rail.inItsPartition(traffic), rail.ports, steps.host().memoryFor(rail.ourPort()));
    }

    private void checkAndLoad(RailGroup group) {
        try {
            group.connect(Check.WRITTEN_DATA, this::specOf);
            checkData(group, Check.WRITTEN_DATA);
            checkData(group.ableTo(Check.READ_DATA), Check.READ_DATA);
            new RailGroup(
                            steps,
                            group.rails().stream()
                                    .filter(rail -> specOf(rail).outbound() == Operation.SEND)
                                    .toList())
                    .step(
                            Check.WRITE_BANDWIDTH,
                            Duration.ZERO,
                            rail -> rail.open().takeLoad());
            for (Check check : List.of(Check.WRITE_BANDWIDTH, Check.READ_BANDWIDTH)) {
                publish();
                new LoadTest(group.ableTo(check), criteria, traffic).run(check);
            }
            publish();
        } finally {
            group.close();
        }
    }

    private static void checkData(RailGroup group, Check check) {
        group.step(
                check,
                RailEndpoint.TRANSFER_LIMIT,
                rail -> rail.open().transfer(rail.open().operationOf(check), RailEndpoint.TRANSFER_LIMIT));
        group.step(
                check,
                Duration.ZERO,
                rail -> rail.open().requirePeersBytes(rail.open().operationOf(check)));
        group.notePassed(check);
    }

    /** Adds the growth of the wanted counters to each rail, and fails one whose port is no longer active. */
    private void readCounters(Predicate<String> wanted) {
        List<Outcome<PortWatch.Status>> outcomes = steps.run(
                rails,
                Duration.ZERO,
                PortWatch.Status.class,
                rail -> steps.host().statusOf(rail.ourPort()));
        for (int index = 0; index < rails.size(); index++) {
            Rail rail = rails.get(index);
            Check next = Check.between(rail.ports).stream()
                    .filter(check -> !rail.passed.contains(check))
                    .findFirst()
                    .orElse(Check.between(rail.ports).getLast());
            for (Side side : Side.values()) {
                PairSteps.Result<PortWatch.Status> result =
                        outcomes.get(index).results().at(side);
                PortWatch.Status status = result.value();
                PairSteps.Failure failure = result.failure();
                if (status != null) {
                    rail.seconds.merge(side, status.seconds(), Double::sum);
                    status.growth().forEach((name, growth) -> {
                        if (wanted.test(name)) {
                            rail.counters.at(side).merge(name, growth, Long::sum);
                        }
                    });
                }
                if ((status == null || !status.linked()) && (rail.problem == null || rail.problem.culprit() == null)) {
                    rail.problem = failure != null
                            ? failure.toProblem(next, side)
                            : new Problem(
                                    next,
                                    side,
                                    Finding.Action.DRAIN,
                                    rail.ports.at(side).name()
                                            + " lost its link during the run. Check its cable and switch port.");
                }
            }
        }
        publish();
    }
}
