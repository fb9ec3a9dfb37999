package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.control.ControlChannel;
import io.verbs4j.transport.internal.wire.Frame;
import io.verbs4j.transport.internal.wire.Frames;
import io.verbs4j.transport.internal.wire.Hello;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;

/** The server follows the client's offers, with one link at a time on each of its ports. */
final class ServerHandshake implements Handshake {
    private static final int MAX_OFFERS = Hello.MAX_PORTS * Hello.MAX_PORTS;

    private final Agent agent;
    private final ControlChannel control;
    private final Rails rails;
    private final Rail.Observer observer;
    private int offers;
    private boolean opened;

    ServerHandshake(Agent agent, ControlChannel control, Rails rails, Rail.Observer observer) {
        this.agent = agent;
        this.control = control;
        this.rails = rails;
        this.observer = observer;
    }

    @Override
    public long idOf(Hello client) {
        return client.id();
    }

    /** The client speaks first. */
    @Override
    public void start() {}

    @Override
    public void onGreeted(Hello client) {
        control.send(agent.host.hello(client.id()).toFrame());
    }

    @Override
    public void refuse(String reason) {
        control.send(Hello.refusal(reason));
    }

    @Override
    public void onFrame(Frame frame) throws IOException {
        switch (frame) {
            case Frame.RailOffer offer -> follow(offer);
            case Frame.RailUp(int id) -> {
                Rail rail = rails.withId(id);
                if (rail != null && !rail.isLost()) {
                    Frames.require(rail.isConnected());
                    rails.confirm(rail);
                }
            }
            case Frame.Open _ -> {
                Frames.require(offers > 0 && !rails.anyIs(Rail.State.CANDIDATE));
                opened = true;
            }
            default -> Frames.require(false);
        }
    }

    private void follow(Frame.RailOffer offer) throws IOException {
        List<EnginePort> ports = agent.engine.ports;
        Frames.require(++offers <= MAX_OFFERS && offer.port() < ports.size() && rails.withId(offer.rail()) == null);
        EnginePort port = ports.get(offer.port());
        Frames.require(rails.all.stream().noneMatch(rail -> rail.port.equals(port)));
        Rail rail = new Rail(agent, observer, offer.rail(), port);
        rails.all.add(rail);
        rails.all.sort(Comparator.comparingInt(each -> each.id));
        rail.create(() ->
                rail.connect(offer.end(), () -> control.send(new Frame.RailAnswer(rail.id, rail.end()).toItems())));
    }

    @Override
    public boolean advance() {
        return opened;
    }
}
