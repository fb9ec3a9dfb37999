package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.memory.Slot;
import io.verbs4j.transport.internal.nic.Link;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.nic.RequestLimits;
import io.verbs4j.transport.internal.wire.Credits;
import io.verbs4j.transport.internal.wire.Frame;
import io.verbs4j.transport.internal.wire.Route;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One link of a connection, from its creation until it has stopped at both ends. */
final class Rail implements Link.Listener {
    private static final int PAGE = 4096;

    enum State {
        /** Its link is being created, connected or tested, or the server has not confirmed that yet. */
        CANDIDATE,
        WORKING,
        /** It has been given up, but our NIC may still use memory for it. */
        STOPPING,
        /** Our end has stopped, but packets that it sent may still reach the peer's. */
        STOPPED,
        /** Both ends have stopped, or the connection has ended. */
        RETIRED
    }

    /** Hears what happens on the rails of a connection. */
    interface Observer {
        /** The header is the immediate of a packet of the stream. A control packet has none. */
        void onPacket(Rail rail, Receives.Packet packet, boolean hasHeader, int header);

        void onFailed(Rail rail, String cause, boolean denied);

        void onStopped(Rail rail);
    }

    /** What a rail has once its link exists. The end of the page holds its control packets while they are sent. */
    record Parts(Link link, Slot page) {}

    final int id;
    final EnginePort port;
    final RequestLimits limits;
    final Credits credits = new Credits();
    final SendQueue sends = new SendQueue();
    final StallWatch.Pulse pulse = new StallWatch.Pulse();

    /** The rate of the slower of its two ports. */
    final int gbps;

    /** Whether it is so much slower than the others that transfers leave it out. */
    boolean isSlow;

    /** What the peer may reach through it. It is there once anything has been granted. */
    @Nullable
    Exposures exposures;

    /** Where the next packet of the stream that arrives on it starts. */
    long position;

    private final Agent agent;
    private final Observer observer;
    private State state = State.CANDIDATE;
    private @Nullable Parts parts;
    private @Nullable Receives receives;
    private @Nullable ChunkPoster chunks;
    private ConnectQueue.@Nullable Turn connecting;
    private String failure = "";
    private long failedAt;
    private boolean busy;
    private boolean listed;
    private boolean peerHasStopped;

    Rail(Agent agent, Observer observer, int id, EnginePort port, int gbps) {
        this.agent = agent;
        this.observer = observer;
        this.id = id;
        this.port = port;
        this.gbps = gbps;
        limits = port.nic.limits();
    }

    State state() {
        return state;
    }

    boolean works() {
        return state == State.WORKING;
    }

    /** Returns whether it has got its place in the order of the rails, which it keeps when it is lost. */
    boolean isListed() {
        return listed;
    }

    void markListed() {
        listed = true;
    }

    boolean isLost() {
        return state != State.CANDIDATE && state != State.WORKING;
    }

    /** Returns a sentence that says why it was lost. */
    String failure() {
        return "On " + port.nic.name() + ": " + failure;
    }

    long failedAt() {
        return failedAt;
    }

    Link link() {
        return Objects.requireNonNull(parts).link;
    }

    Slot page() {
        return Objects.requireNonNull(parts).page;
    }

    Receives receives() {
        return Objects.requireNonNull(receives);
    }

    ChunkPoster chunks() {
        return Objects.requireNonNull(chunks);
    }

    boolean isCreated() {
        return parts != null && !busy;
    }

    boolean isConnected() {
        return chunks != null;
    }

    /** Creates the link and posts its receives. The action runs unless the rail is lost first. */
    void create(Route route, Runnable then) {
        busy = true;
        agent.offload(
                () -> createParts(route),
                created -> {
                    parts = created;
                    receives = new Receives(created.link, credits, agent.host.buffers, created.page);
                    afterJob(then);
                },
                this::onJobFailed);
    }

    private Parts createParts(Route route) {
        Slot page = EndpointMemory.take(agent.host.buffers, PAGE);
        try {
            return new Parts(port.queue.createLink(route, this), page);
        } catch (RuntimeException | OutOfMemoryError refused) {
            page.free();
            throw refused;
        }
    }

    Frame.LinkEnd end() {
        return new Frame.LinkEnd(
                HexFormat.of().formatHex(link().address()),
                agent.host.provider.scratch().remoteView(port.nic));
    }

    /** Connects the link. The action runs unless the rail is lost first. */
    void connect(Frame.LinkEnd peer, Runnable then) {
        Link link = link();
        busy = true;
        ConnectQueue.Turn turn =
                agent.host.connecting.turnOf(port.index, agent.peerAddress().getAddress());
        connecting = turn;
        agent.offload(
                turn,
                () -> {
                    if (!turn.isCancelled()) {
                        link.connect(HexFormat.of().parseHex(peer.link()));
                    }
                    return peer.scratch();
                },
                scratch -> {
                    chunks = new ChunkPoster(link, sends, agent.host.provider.scratch(), scratch);
                    afterJob(then);
                },
                this::onJobFailed);
    }

    /** Reads the peer's scratch bytes, which shows whether packets get through both ways. The send queue has room for that. */
    void probe(SendQueue.@Nullable Work work) {
        chunks().probe(work);
    }

    private void afterJob(Runnable then) {
        busy = false;
        connecting = null;
        if (state == State.STOPPING) {
            closeLink();
        } else {
            then.run();
        }
    }

    private void onJobFailed(Throwable refusal) {
        afterJob(() -> observer.onFailed(this, String.valueOf(refusal.getMessage()), false));
    }

    void confirm() {
        if (state == State.CANDIDATE) {
            state = State.WORKING;
        }
    }

    /** Gives it up. Its requests stay outstanding until it is retired. */
    void stop(String why) {
        state = State.STOPPING;
        failure = why;
        failedAt = agent.clock.time();
        if (!busy) {
            closeLink();
        } else if (connecting != null) {
            connecting.cancel(agent.host.slowWork);
        }
    }

    private void closeLink() {
        Parts created = parts;
        List<Nic.Key> keys = exposures == null ? List.of() : exposures.keys();
        agent.offload(
                () -> {
                    if (created != null) {
                        created.link.close(keys);
                    }
                    return keys;
                },
                _ -> onClosed(),
                thrown -> {
                    onClosed();
                    agent.fail(thrown);
                });
    }

    private void onClosed() {
        state = State.STOPPED;
        if (receives != null) {
            receives.free();
        }
        if (parts != null) {
            parts.page.free();
        }
        observer.onStopped(this);
    }

    void notePeerHasStopped(boolean stopped) {
        peerHasStopped = stopped;
    }

    boolean hasStoppedAtBothEnds() {
        return state == State.STOPPED && peerHasStopped;
    }

    /** Ends its requests, which may now be done again on another rail. */
    void retire() {
        state = State.RETIRED;
        sends.failAll();
        if (exposures != null) {
            exposures.endAll();
        }
    }

    @Override
    public void onCompleted() {
        try {
            if (!isLost()) {
                if (!agent.isQuiet()) {
                    agent.touch();
                }
                sends.complete();
            }
        } catch (RuntimeException | Error thrown) {
            agent.fail(thrown);
        }
    }

    @Override
    public void onReceived(int length, boolean hasImmediate, int immediate) {
        try {
            if (!isLost()) {
                agent.touch();
                observer.onPacket(this, receives().take(length), hasImmediate, immediate);
            }
        } catch (RuntimeException | Error thrown) {
            agent.fail(thrown);
        }
    }

    @Override
    public void onFailed(String cause, boolean denied) {
        try {
            agent.touch();
            observer.onFailed(this, cause, denied);
        } catch (RuntimeException | Error thrown) {
            agent.fail(thrown);
        }
    }
}
