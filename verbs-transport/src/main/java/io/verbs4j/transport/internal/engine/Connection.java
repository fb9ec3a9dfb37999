package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.control.ControlChannel;
import io.verbs4j.transport.internal.wire.ControlPacket;
import io.verbs4j.transport.internal.wire.Frame;
import io.verbs4j.transport.internal.wire.Hello;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The life of one endpoint, from its first frame until no rail touches any memory. Its public members are for any thread. */
public final class Connection extends Agent implements Rail.Observer {
    /** Firewalls and load balancers drop a TCP connection that has been idle for a minute or more. */
    private static final long PING_NANOS = TimeUnit.SECONDS.toNanos(30);

    private enum State {
        /** It waits for the peer's hello. */
        GREETING,
        /** It waits for the endpoint's memory. */
        ALLOCATING,
        /** It tries pairs of ports. */
        PAIRING,
        OPEN,
        /** It has ended, and waits for its rails and its slow work, unless a driver hangs. */
        STOPPING,
        STOPPED
    }

    /** Hears of a connection, on its engine. */
    public interface Observer {
        /** Returns the action that has the session's inbox delivered. */
        Runnable onOpened(Session session);

        /** It has ended without being opened. */
        void onFailedToOpen(Failure cause);
    }

    /** It opens when the connection does, or with the reason why it never will. */
    public final Latch opened = new Latch();

    /** It opens when every request has ended. */
    public final Latch stopped = new Latch();

    /** It opens when the handler has returned from its last message too, and the endpoint has no memory any more. */
    public final Latch drained = new Latch();

    private final ControlChannel control;
    private final Rails rails = new Rails(this);
    private final long connectTimeout;
    private @Nullable Observer observer;
    private @Nullable Role role;
    private @Nullable Consumer<Frame> stream;
    private volatile @Nullable Session session;
    private volatile boolean hasNews;
    private State state = State.GREETING;
    private boolean wasOpened;
    private @Nullable Failure ending;
    private @Nullable Quarantine quarantine;
    private long startedAt;
    private long endedAt;
    private long pingedAt;

    /** Nothing happens until it is started. */
    public Connection(Engine engine, ControlChannel control, long connectTimeout) {
        super(engine);
        this.control = control;
        this.connectTimeout = connectTimeout;
    }

    /** The number is random, and tells the connection's grants from those of others. */
    public void startAsClient(Observer listener, long id) {
        start(listener, new ClientRole(this, control, rails, this, id));
    }

    public void startAsServer(Observer listener) {
        start(listener, new ServerRole(this, control, rails, this));
    }

    private void start(Observer listener, Role side) {
        execute(() -> {
            engine.add(this);
            observer = listener;
            role = side;
            startedAt = clock.time();
            pingedAt = startedAt;
            side.start();
            control.watch(() -> {
                hasNews = true;
                schedule();
            });
        });
    }

    /** Ends it now, unless it has ended. */
    public void abort(Failure cause) {
        execute(() -> end(cause));
    }

    /** Begins the orderly end of an open connection, and aborts one that is not open yet. */
    public void shutdown() {
        execute(() -> {
            if (wasOpened) {
                Objects.requireNonNull(session).shutdown();
            } else {
                end(Failure.Kind.CLOSED.because("The transport was closed while connecting."));
            }
        });
    }

    /** Ends it as a failing network would, without a word to the peer. */
    public void cut() {
        execute(() -> {
            control.close();
            end(Failure.Kind.CONNECTION_LOST.because("The connection to " + peer() + " was cut by injectDisconnect."));
        });
    }

    /** Has the action get the frames that concern a stream of bytes. Only {@link Observer#onOpened} may call it. */
    public void watchStreamFrames(Consumer<Frame> action) {
        stream = action;
    }

    /** Sends such a frame, unless the connection has ended. */
    public void sendStreamFrame(Frame frame) {
        execute(() -> {
            if (!hasEnded()) {
                control.send(frame.toItems());
            }
        });
    }

    /** Returns what limits the bytes that all of the transport's streams keep on the heap. */
    public Semaphore heapAllowance() {
        return host.streamBytes;
    }

    public InetSocketAddress localAddress() {
        return control.localAddress();
    }

    @Override
    public InetSocketAddress peerAddress() {
        return control.peerAddress();
    }

    @Override
    public String peer() {
        return peerAddress().getHostString() + " port " + peerAddress().getPort();
    }

    public List<String> railNames() {
        return rails.names();
    }

    public Counts counts() {
        Session current = session;
        return current == null ? new Counts() : current.counts();
    }

    private Role role() {
        return Objects.requireNonNull(role);
    }

    private boolean hasEnded() {
        return ending != null;
    }

    @Override
    void advance() {
        try {
            if (hasNews || state == State.PAIRING) {
                readFrames();
            }
            if (state == State.OPEN) {
                role().advance();
            }
        } catch (IOException failure) {
            end(explain(failure));
        }
        if (state == State.OPEN) {
            Failure cause = Objects.requireNonNull(session).advance();
            if (cause != null) {
                end(cause);
            }
        }
        if (hasEnded() && rails.all.isEmpty() && !hasJobs()) {
            if (state == State.STOPPING) {
                finish(Objects.requireNonNull(ending));
            } else if (quarantine != null) {
                quarantine.lift();
            }
        }
    }

    private void readFrames() throws IOException {
        hasNews = false;
        while (!hasEnded() && state != State.ALLOCATING) {
            if (state == State.PAIRING && role().advance()) {
                open();
            }
            List<byte[]> items = control.receive();
            if (items == null) {
                return;
            }
            if (state == State.GREETING) {
                greet(items);
            } else {
                onFrame(Frame.of(items));
            }
        }
    }

    private void greet(List<byte[]> items) throws IOException {
        Hello peer;
        try {
            peer = Hello.of(items);
        } catch (Hello.OtherVersionException differs) {
            role().refuse(String.valueOf(differs.getMessage()));
            throw differs;
        }
        state = State.ALLOCATING;
        offload(() -> EndpointMemory.take(host.buffers), memory -> pair(peer, memory), refusal -> {
            role().refuse("it has no memory for another endpoint");
            end(Failure.Kind.OUT_OF_RESOURCES.because(String.valueOf(refusal.getMessage()), refusal));
        });
    }

    private void pair(Hello peer, EndpointMemory memory) {
        if (hasEnded()) {
            memory.free();
            return;
        }
        session = new Session(this, rails, role().idOf(peer), peer, memory, drained);
        state = State.PAIRING;
        role().onGreeted(peer);
    }

    private void open() {
        Session current = Objects.requireNonNull(session);
        Runnable startDelivery = Objects.requireNonNull(observer).onOpened(current);
        state = State.OPEN;
        wasOpened = true;
        opened.open(null);
        current.open(startDelivery);
    }

    private void onFrame(Frame frame) throws IOException {
        switch (frame) {
            case Frame.Ping _ -> {}
            case Frame.Leaving _, Frame.CaughtUp _ when stream != null -> stream.accept(frame);
            case Frame.RailDown(int rail, String why) -> rails.onPeerStopped(rail, "The peer said: " + why);
            case Frame.Goodbye goodbye
            when wasOpened -> end(Objects.requireNonNull(session).onGoodbye(goodbye));
            default -> role().onFrame(frame);
        }
    }

    private Failure explain(IOException failure) {
        String detail = ": " + failure.getMessage() + ".";
        if (failure instanceof ProtocolException) {
            return Failure.Kind.PROTOCOL_ERROR.because(
                    "The peer at " + peer() + " broke the protocol" + detail, failure);
        }
        if (wasOpened) {
            return Failure.Kind.CONNECTION_LOST.because(
                    "The peer at " + peer() + " was killed, or its network failed" + detail, failure);
        }
        // A server gives up on a client that finds no rail, and what the client has found says more than that.
        String obstacle = role().obstacle();
        return Failure.Kind.UNREACHABLE.because(
                "Cannot connect to " + peer() + (obstacle == null ? detail : ": " + obstacle + "."), failure);
    }

    /** A packet may overtake the frame that confirms its rail, or the one that opens the connection. */
    @Override
    public void onPacket(Rail rail, Receives.Packet packet, boolean hasHeader, int header) {
        rails.loseBefore(rail);
        Objects.requireNonNull(session).onPacket(rail, packet, hasHeader, header);
    }

    @Override
    public void onFailed(Rail rail, String cause, boolean denied) {
        if (denied && rail.works()) {
            end(Failure.Kind.ACCESS_DENIED.because(
                    "The NIC at " + peer() + " refused a read or a write. Its keys are not those of a grant."));
        } else {
            rails.lose(rail, cause);
        }
    }

    /** The TCP connection may share the path that has failed, so the peer is told over the other rails too. */
    @Override
    public void onStopped(Rail rail) {
        if (!hasEnded()) {
            control.send(new Frame.RailDown(rail.id, rail.failure()).toItems());
        }
        if (state == State.OPEN && rail.isListed()) {
            Objects.requireNonNull(session).notices.add(ControlPacket.RAIL_STOPPED, rail.id);
        }
        rails.retireIfStopped(rail);
    }

    @Override
    void onPortChanged(EnginePort port) {
        if (!hasEnded()) {
            if (!port.offer.traits().usable()) {
                rails.loseAllOn(port, port.nic.whyUnusable());
            }
            role().onPortChanged(port);
        }
    }

    @Override
    void tick() {
        if (state == State.PAIRING) {
            role().tick();
        }
        if (state == State.OPEN) {
            if (clock.time() - pingedAt >= PING_NANOS) {
                pingedAt = clock.time();
                control.send(new Frame.Ping().toItems());
            }
            quietUntil =
                    Math.min(Objects.requireNonNull(session).tick(), Math.min(role().tick(), pingedAt + PING_NANOS));
        } else if (state == State.STOPPING) {
            tickWhileStopping(Objects.requireNonNull(ending));
        } else if (state == State.STOPPED && wasOpened) {
            Objects.requireNonNull(session).tickAfterStop();
        } else if (!hasEnded() && clock.hasPassed(startedAt, connectTimeout)) {
            end(explainTimeout());
        }
    }

    private void tickWhileStopping(Failure cause) {
        if (!wasOpened && clock.hasPassed(endedAt, Clock.SECOND)) {
            opened.open(cause); // It has none of the user's memory, so the user need not wait for a driver.
        }
        long patience = host.provider.hangs() ? Quarantine.BEHIND_A_HANG : Quarantine.PATIENCE;
        if (rails.all.isEmpty()) {
            if (clock.hasPassed(endedAt, patience)) {
                finish(cause);
            }
        } else if (rails.all.stream().allMatch(rail -> rail.hasWaited(patience))) {
            quarantine = new Quarantine();
            host.provider.countHang(1);
            quarantine.onLift(() -> host.provider.countHang(-1));
            Objects.requireNonNull(session).addTo(quarantine);
            rails.all.forEach(Rail::failRequests);
            finish(cause.kind()
                    .because(cause.message() + " " + Quarantine.explain(rails.all.getFirst()), cause.cause()));
        }
    }

    private Failure explainTimeout() {
        String obstacle = role().obstacle();
        long millis = TimeUnit.NANOSECONDS.toMillis(connectTimeout);
        if (obstacle == null && state != State.GREETING) {
            boolean waitsHere = state == State.ALLOCATING
                    || rails.all.stream().anyMatch(rail -> rail.hasWaited(connectTimeout / 2));
            return Failure.Kind.TIMED_OUT.because("The peer at " + peer() + " answered, but no rail was set up within "
                    + millis + " ms. " + (waitsHere ? "This host" : "The peer")
                    + " may be short of CPU time, or its driver may hang: see its kernel log.");
        }
        return obstacle != null
                ? Failure.Kind.UNREACHABLE.because(
                        "Cannot connect to " + peer() + " within " + millis + " ms: " + obstacle + ".")
                : Failure.Kind.TIMED_OUT.because("Connecting to " + peer() + " took more than " + millis
                        + " ms. Check that it is a verbs4j transport, and that no firewall is in the way.");
    }

    @Override
    void end(Failure cause) {
        if (hasEnded()) {
            return;
        }
        ending = cause;
        endedAt = clock.time();
        state = State.STOPPING;
        touch();
        rails.stopAll();
        if (wasOpened) {
            control.send(Objects.requireNonNull(session).beginEnd(cause).toItems());
        }
        control.close();
    }

    private void finish(Failure cause) {
        state = State.STOPPED;
        Operation leaving = new Operation();
        leaving.setOnEnd(() -> execute(() -> engine.remove(this)));
        drained.add(leaving);
        Session current = session;
        if (current != null) {
            current.stop(cause);
        }
        if (current != null && wasOpened) {
            current.inbox.end(cause);
        } else {
            if (current != null) {
                current.inbox.free();
            }
            Objects.requireNonNull(observer).onFailedToOpen(cause);
            opened.open(cause);
            drained.open(null);
        }
        stopped.open(null);
    }
}
