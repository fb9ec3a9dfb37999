package io.verbs4j.transport;

import io.verbs4j.transport.internal.driver.Driver;
import io.verbs4j.transport.internal.driver.Pace;
import io.verbs4j.transport.internal.driver.Waits;
import io.verbs4j.transport.internal.engine.Connection;
import io.verbs4j.transport.internal.engine.Failure;
import io.verbs4j.transport.internal.engine.Inbox;
import io.verbs4j.transport.internal.engine.Latch;
import io.verbs4j.transport.internal.engine.Operation;
import io.verbs4j.transport.internal.engine.Session;
import io.verbs4j.transport.internal.wire.Hello;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A connection as its transport knows it, from the first frame until the handler's last call. Thread-safe. */
final class Member implements Connection.Observer {
    /** An aborted connection only waits for the driver to destroy its queue pairs, and gives up on that before this. */
    private static final long STOP_NANOS = TimeUnit.SECONDS.toNanos(80);

    /** A close waits through a long outage only to save messages. Otherwise it gives up on a peer or a handler after this long. */
    static final Duration PATIENCE_OF_CLOSE = Duration.ofSeconds(10);

    final Transport transport;
    final Driver driver;
    final Connection connection;

    /** It is that of the dependants of the endpoint's futures. */
    final Pace pace = new Pace();

    /** Whether its transport counts it among the endpoints that have ended with a loss. That count's lock guards it. */
    boolean isCountedAsLoss;

    private final Handler handler;
    private final boolean isServer;
    private final AtomicBoolean lossThrown = new AtomicBoolean();
    private volatile boolean userHasShutDown;
    private volatile long handledBefore;
    private volatile @Nullable Endpoint endpoint;

    Member(Transport transport, Driver driver, Connection connection, Handler handler, boolean isServer) {
        this.transport = transport;
        this.driver = driver;
        this.connection = connection;
        this.handler = handler;
        this.isServer = isServer;
    }

    /** It is there once the connection has opened. */
    Endpoint endpoint() {
        return Objects.requireNonNull(endpoint);
    }

    @Override
    public Runnable onOpened(Session session) {
        Endpoint opened = new Endpoint(this, session);
        endpoint = opened;
        if (handler instanceof TransportStreams.Taker taker) {
            return taker.open(this, session);
        }
        Delivery delivery = new Delivery(this, opened, handler);
        return () -> driver.dispatch(delivery);
    }

    @Override
    public void onFailedToOpen(Failure cause) {
        transport.members.remove(this);
        if (isServer && cause.cause() instanceof Hello.OtherVersionException differs) {
            transport.members.warnOfClient(
                    "Refused the client at " + connection.peer() + ": " + differs.getMessage() + ".");
        }
    }

    /** Shuts down for the user, whose future tells of any loss. */
    @SuppressWarnings("NullAway") // Void has no other value.
    CompletableFuture<Void> shutdown() {
        Session session = endpoint().session;
        Operation stopping = new Operation();
        Supplier<Void> verdict = () -> {
            Failure loss = session.loss(true);
            if (loss != null) {
                throw TransportException.of(loss);
            }
            return null;
        };
        forgetLoss();
        session.shutdown();
        return new Promise<>(driver, stopping, verdict, _ -> {})
                .beforeBlocking(session::beforeAwaitingEnd)
                .start(pace, () -> connection.stopped.add(stopping));
    }

    /** The user learns in another way whether messages were lost. */
    void forgetLoss() {
        userHasShutDown = true;
        transport.members.forgetLoss(this);
    }

    /** Returns why messages were lost that were not simply refused, if the user has not asked how the connection ended. */
    @Nullable
    Failure unaskedLoss() {
        Endpoint opened = endpoint;
        return opened == null || userHasShutDown || lossThrown.get() ? null : lossOf(opened.session, false);
    }

    /**
     * Shuts the connections down, aborts those that take too long or stand still, and waits until they have stopped. Returns their
     * losses of messages that no close has returned before.
     */
    static List<Failure> closeAll(List<Member> members, Duration timeout, Duration forHandlers) {
        if (members.isEmpty()) {
            return List.of();
        }
        Driver clock = members.getFirst().driver;
        long nanos = TimeUnit.NANOSECONDS.convert(timeout);
        long start = clock.now();
        members.forEach(Member::beginClose);
        List<Member> late = new ArrayList<>();
        for (List<Member> open = members; !open.isEmpty(); ) {
            long roundStart = clock.now();
            long round = Math.min(TimeUnit.NANOSECONDS.convert(forHandlers), nanos - (roundStart - start));
            open.forEach(Member::noteProgress);
            open = open.stream()
                    .filter(member -> !member.awaitOrderlyEnd(round - (clock.now() - roundStart)))
                    .toList();
            boolean timeIsUp = clock.now() - start >= nanos;
            Map<Boolean, List<Member>> givenUp =
                    open.stream().collect(Collectors.partitioningBy(member -> timeIsUp || member.standsStill()));
            givenUp.getOrDefault(true, List.of()).forEach(Member::abort);
            late.addAll(givenUp.getOrDefault(true, List.of()));
            open = givenUp.getOrDefault(false, List.of());
        }
        late.forEach(member -> member.await(member.connection.stopped, STOP_NANOS));
        return members.stream()
                .map(Member::takeUnreportedLoss)
                .filter(Objects::nonNull)
                .toList();
    }

    private void noteProgress() {
        Endpoint opened = endpoint;
        handledBefore = opened == null ? -1 : opened.session.inbox.handled();
    }

    /** Returns whether waiting on would save none of this side's messages or requests. */
    private boolean standsStill() {
        Endpoint opened = endpoint;
        if (opened == null) {
            return false;
        }
        Inbox inbox = opened.session.inbox;
        return opened.session.waitsOnlyForAbsentPeer()
                || (!isOnHandlerThread()
                        && inbox.handled() == handledBefore
                        && (inbox.isPaused() || inbox.hasUnhandledMessages()));
    }

    private boolean isOnHandlerThread() {
        Endpoint opened = endpoint;
        return opened != null && opened.session.admission.isHandlerThread();
    }

    /** A handler that closes its own endpoint cannot be waited for, and wants no further message. */
    private void beginClose() {
        Endpoint opened = endpoint;
        if (opened == null) {
            connection.shutdown();
            return;
        }
        if (isOnHandlerThread()) {
            opened.session.inbox.discard();
        }
        opened.session.shutdown();
    }

    private boolean awaitOrderlyEnd(long nanos) {
        long start = driver.now();
        return await(connection.stopped, nanos)
                && (isOnHandlerThread() || await(connection.drained, nanos - (driver.now() - start)));
    }

    private boolean await(Latch latch, long nanos) {
        Operation operation = new Operation();
        latch.add(operation);
        return Waits.awaitUninterruptibly(driver, operation, nanos);
    }

    private void abort() {
        Endpoint opened = endpoint;
        if (opened != null) {
            opened.session.dropUnhandled();
        }
        connection.abort(Failure.Kind.CLOSED.because(
                "The endpoint to " + connection.peer() + " was closed before all its requests had ended."));
    }

    private @Nullable Failure lossOf(Session session, boolean countsRefused) {
        if (handler instanceof TransportStreams.Taker) {
            return userHasShutDown ? null : session.lossOfBytes();
        }
        return session.loss(countsRefused);
    }

    private @Nullable Failure takeUnreportedLoss() {
        Endpoint opened = endpoint;
        Failure loss = opened == null ? null : lossOf(opened.session, true);
        boolean isNew = loss != null && !lossThrown.getAndSet(true);
        transport.members.forgetLoss(this);
        return isNew ? loss : null;
    }
}
