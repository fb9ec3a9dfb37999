package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.control.ControlChannel;
import io.verbs4j.transport.internal.wire.Frame;
import io.verbs4j.transport.internal.wire.Frames;
import io.verbs4j.transport.internal.wire.Hello;
import io.verbs4j.transport.internal.wire.PortPairing;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The client leads through rounds, each of which tries some pairs of ports at once. */
final class ClientHandshake implements Handshake {
    private static final int MAX_ROUNDS = Hello.MAX_PORTS;

    private final Agent agent;
    private final ControlChannel control;
    private final Rails rails;
    private final Rail.Observer observer;
    private final Hello own;
    private final long timeout;
    private final Map<PortPairing.Pair, Rail> round = new LinkedHashMap<>();
    private final Map<PortPairing.Pair, String> failures = new LinkedHashMap<>();
    private @Nullable Hello peer;
    private @Nullable PortPairing pairing;
    private long startedAt;
    private int rounds;
    private int nextRail;

    ClientHandshake(Agent agent, ControlChannel control, Rails rails, Rail.Observer observer, long id, long timeout) {
        this.agent = agent;
        this.control = control;
        this.rails = rails;
        this.observer = observer;
        this.timeout = timeout;
        own = agent.host.hello(id);
    }

    @Override
    public long idOf(Hello server) {
        return own.id();
    }

    @Override
    public void start() {
        startedAt = agent.clock.time();
        control.send(own.toFrame());
    }

    private InetAddress peerHost() {
        return control.peerAddress().getAddress();
    }

    @Override
    public void onGreeted(Hello server) {
        peer = server;
        pairing = new PortPairing(
                own.ports(), server.ports(), agent.host.unreachablePorts.of(peerHost(), server, agent.clock.time()));
    }

    /** The server needs no reason: it only sees the client leave. */
    @Override
    public void refuse(String reason) {}

    @Override
    public void onFrame(Frame frame) throws IOException {
        Frames.require(frame instanceof Frame.RailAnswer);
        Frame.RailAnswer answer = (Frame.RailAnswer) frame;
        Rail rail = rails.withId(answer.rail());
        if (rail != null && !rail.isLost()) {
            Frames.require(rail.isCreated() && !rail.isConnected());
            rail.connect(answer.end(), () -> rail.test(answer.end().scratch(), () -> onTested(rail)));
        }
    }

    private void onTested(Rail rail) {
        rails.confirm(rail);
        control.send(new Frame.RailUp(rail.id).toItems());
    }

    @Override
    public boolean advance() throws IOException {
        Hello server = peer;
        PortPairing pairs = pairing;
        if (server == null || pairs == null || !rails.allWork()) {
            return false;
        }
        round.forEach((pair, rail) -> {
            if (rail.works()) {
                pairs.confirm(pair);
            } else {
                failures.put(pair, rail.failure());
            }
        });
        round.clear();
        // Once there is a rail, the search for more must not use the timeout up.
        boolean searches = rails.all.isEmpty() || !agent.clock.hasPassed(startedAt, timeout / 3);
        if (searches && rounds++ < MAX_ROUNDS) {
            pairs.nextRound().forEach(this::offer);
        }
        if (!round.isEmpty()) {
            return false;
        }
        if (rails.all.isEmpty()) {
            throw new ConnectException(whyNoRail(server));
        }
        agent.host.unreachablePorts.remember(peerHost(), server, failures.keySet(), agent.clock.time());
        control.send(new Frame.Open().toItems());
        return true;
    }

    private void offer(PortPairing.Pair pair) {
        Rail rail = new Rail(agent, observer, nextRail++, agent.engine.ports.get(pair.client()));
        rails.all.add(rail);
        round.put(pair, rail);
        // The server knows of no rail that was not offered, so it cannot stop one.
        rail.notePeerHasStopped(true);
        rail.create(() -> {
            control.send(new Frame.RailOffer(rail.id, pair.server(), rail.end()).toItems());
            rail.notePeerHasStopped(false);
        });
    }

    private String whyNoRail(Hello server) {
        return failures.isEmpty()
                ? "this side has " + networksOf(own) + " and the peer has " + networksOf(server)
                : "no RDMA port reaches it. " + failures.values().iterator().next()
                        + " 'verbs4j verify' tests each pair of ports";
    }

    private static List<String> networksOf(Hello hello) {
        return hello.ports().stream().map(Hello.PortOffer::network).distinct().toList();
    }
}
