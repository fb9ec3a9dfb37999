package io.verbs4j.transport.internal.engine;

import io.verbs4j.internal.ports.PortPairing;
import io.verbs4j.transport.internal.control.ControlChannel;
import io.verbs4j.transport.internal.wire.Frame;
import io.verbs4j.transport.internal.wire.Frames;
import io.verbs4j.transport.internal.wire.GrantKeys;
import io.verbs4j.transport.internal.wire.Hello;
import java.io.IOException;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The client gives each of its ports one of the server's, and does so again whenever a rail is lost or a port comes up. It first
 * tries the pairs that belong together. Ports whose partner does not answer at once are then tried with all others, in parallel.
 */
final class ClientRole implements Role {
    private final Agent agent;
    private final ControlChannel control;
    private final Rails rails;
    private final Rail.Observer observer;
    private final long id;
    private final List<Trial> trials = new ArrayList<>(1);

    private @Nullable RailSearch search;
    private int nextRail;
    private boolean opened;

    // It looks at its trials again when the rails have changed, or at this time.
    private long seenChanges;
    private long reviewAt;

    ClientRole(Agent agent, ControlChannel control, Rails rails, Rail.Observer observer, long id) {
        this.agent = agent;
        this.control = control;
        this.rails = rails;
        this.observer = observer;
        this.id = id;
    }

    @Override
    public long idOf(Hello server) {
        return id;
    }

    @Override
    public void start() {
        control.send(agent.engine.hello(id).toFrame());
    }

    @Override
    public void onGreeted(Hello server) {
        search = new RailSearch(agent, control.peerAddress().getAddress(), server.ports());
    }

    private RailSearch search() {
        return Objects.requireNonNull(search);
    }

    /** The server needs no reason: it only sees the client leave. */
    @Override
    public void refuse(String reason) {}

    @Override
    public void onPortChanged(EnginePort port) {
        if (search != null) {
            dropLost();
            search().onOwnPortChanged(port.index);
            reviewSoon();
        }
    }

    @Override
    public @Nullable String obstacle() {
        return search != null && trials.stream().noneMatch(Trial::hasPassed) && search().hasMetAFault()
                ? search().whyNoRail()
                : null;
    }

    private void reviewSoon() {
        reviewAt = 0;
        agent.touch();
    }

    @Override
    public void onFrame(Frame frame) throws IOException {
        switch (frame) {
            case Frame.RailAnswer(int rail, Frame.LinkEnd end) -> {
                Trial trial = trialOf(rail);
                if (trial != null) {
                    Frames.require(trial.rail.isCreated() && !trial.rail.isConnected());
                    trial.test(end, this::reviewSoon);
                }
            }
            case Frame.RailUp(int rail) -> {
                Trial trial = trialOf(rail);
                if (trial != null) {
                    Frames.require(trial.rail.isListed());
                    rails.confirm(trial.rail);
                }
            }
            case Frame.PortChanged change -> {
                for (Trial trial : trials) {
                    if (trial.pair.server() == change.port()
                            && !change.offer().traits().usable()) {
                        rails.lose(trial.rail, "The peer's port is down.");
                    }
                }
                dropLost();
                search().onServerPortChanged(change);
                reviewSoon();
            }
            default -> Frames.require(false);
        }
    }

    private @Nullable Trial trialOf(int rail) {
        return trials.stream()
                .filter(trial -> trial.rail.id == rail && !trial.rail.isLost())
                .findAny()
                .orElse(null);
    }

    @Override
    public long tick() {
        if (agent.clock.time() >= reviewAt) {
            agent.touch();
        }
        return reviewAt;
    }

    @Override
    public boolean advance() throws IOException {
        if (seenChanges != rails.changes() || agent.clock.time() >= reviewAt) {
            review();
            seenChanges = rails.changes();
        }
        return opened;
    }

    private void review() throws ConnectException {
        // In a burst of connections, a trial may wait long for its turn behind the same trial of the others.
        trials.forEach(trial -> trial.likely = trial.likely && !search().hasFailedForOthers(trial.pair));
        trials.stream().filter(Trial::isOverdue).forEach(trial -> rails.lose(trial.rail, "No packet got through."));
        leaveSlowRail();
        dropLost();
        // The first rail carries the messages, so the preferred ports get a moment to pass before the order is fixed.
        if (opened
                || trials.stream().noneMatch(Trial::isHopeful)
                || trials.stream().anyMatch(Trial::isTiredOfWaiting)) {
            listPassed();
        }
        if (!opened
                && rails.forMessages() != null
                && trials.stream().allMatch(trial -> trial.rail.works() || !trial.rail.isListed())) {
            opened = true;
            control.send(new Frame.Open().toItems());
        }
        if (!opened && trials.isEmpty() && search().isHopeless()) {
            throw new ConnectException(search().whyNoRail());
        }
        reviewAt = Long.MAX_VALUE;
        startTrials();
        if (trials.stream().anyMatch(trial -> !trial.rail.works())) {
            reviewAt = agent.clock.time() + 1;
        }
    }

    /** Messages take the oldest rail. If that is a slow one and a fast port is preferred to it, it goes to the end of the line. */
    private void leaveSlowRail() {
        Rail first = rails.forMessages();
        if (first != null
                && first.isSlow
                && rails.all.stream()
                        .anyMatch(rail -> rail.works() && !rail.isSlow && rail.port.index < first.port.index)) {
            rails.lose(first, "Messages move to a faster rail.");
        }
    }

    private void dropLost() {
        for (Trial trial : trials) {
            if (trial.rail.isLost() && trial.rail.isListed()) {
                search().onLost(trial.pair, trial.passedAt());
            } else if (trial.rail.isLost()) {
                search().onFailed(trial.pair, trial.rail.failure());
            }
        }
        trials.removeIf(trial -> trial.rail.isLost());
    }

    /** Makes rails of the trials that have passed, and gives up the others on their ports. */
    private void listPassed() {
        List<Trial> passed = trials.stream()
                .filter(trial -> trial.hasPassed() && !trial.rail.isListed())
                .sorted(Comparator.comparingInt((Trial trial) -> trial.pair.client())
                        .thenComparing(trial -> !trial.likely))
                .toList();
        for (Trial trial : passed) {
            if (!trial.rail.isLost() && rails.canList()) {
                rails.list(trial.rail);
                search().onWorking(trial.pair, trial.way);
                control.send(new Frame.RailUp(trial.rail.id).toItems());
                List<Trial> rivals = trials.stream()
                        .filter(other -> search().shareACable(other.pair, trial.pair) && !other.pair.equals(trial.pair))
                        .toList();
                rivals.forEach(rival -> rails.lose(rival.rail, "Another pair has taken the port."));
                trials.removeAll(rivals);
            }
        }
    }

    private void startTrials() {
        search().likely().stream().filter(this::isFree).forEach(pair -> startIfDue(pair, true));
        if (trials.stream().noneMatch(trial -> trial.hasPassed() || trial.isHopeful())) {
            search().dropDoubts();
        }
        search().possible(this::isFree).forEach(pair -> startIfDue(pair, false));
        // A bond needs several links, and gets the others when its first one has passed.
        for (Trial trial : List.copyOf(trials)) {
            while (trial.rail.isListed()
                    && trials.stream()
                                    .filter(other -> other.pair.equals(trial.pair))
                                    .count()
                            < search().lanesOf(trial.pair)
                    && trials.size() < GrantKeys.MAX_RAILS
                    && startIfDue(trial.pair, false)) {
                // Each turn adds a lane.
            }
        }
    }

    private boolean isFree(PortPairing.Pair pair) {
        return trials.stream()
                .noneMatch(trial -> trial.pair.equals(pair)
                        || (search().shareACable(trial.pair, pair) && (trial.hasPassed() || trial.isHopeful())));
    }

    /** If there are too many links now, the retirement of one brings the next review. */
    private boolean startIfDue(PortPairing.Pair pair, boolean likely) {
        long dueAt = search().dueAt(pair, rails.forMessages() != null);
        if (dueAt > agent.clock.time()) {
            reviewAt = Math.min(reviewAt, dueAt);
            return false;
        }
        RailSearch.Way way = search().nextWay(pair);
        if (way == null || rails.all.size() >= Rails.MAX_LINKS || !rails.canList()) {
            return false;
        }
        Rail rail = new Rail(
                agent,
                observer,
                nextRail++,
                agent.engine.ports.get(pair.client()),
                pair.server(),
                way.client(),
                search().gbpsOf(pair));
        rails.all.add(rail);
        trials.add(new Trial(agent.clock, rail, pair, way, likely));
        // The server knows of no rail that was not offered, so it cannot stop one.
        rail.notePeerHasStopped(true);
        rail.create(() -> {
            control.send(new Frame.RailOffer(rail.id, pair.client(), pair.server(), way.server(), rail.gbps, rail.end())
                    .toItems());
            rail.notePeerHasStopped(false);
        });
        return true;
    }
}
