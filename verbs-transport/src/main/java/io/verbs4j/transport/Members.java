package io.verbs4j.transport;

import io.verbs4j.transport.internal.concurrent.SpinLock;
import io.verbs4j.transport.internal.concurrent.Uncaught;
import io.verbs4j.transport.internal.control.ControlChannel;
import io.verbs4j.transport.internal.driver.Callback;
import io.verbs4j.transport.internal.driver.Driver;
import io.verbs4j.transport.internal.driver.Pace;
import io.verbs4j.transport.internal.engine.Connection;
import io.verbs4j.transport.internal.engine.Counts;
import io.verbs4j.transport.internal.engine.Failure;
import io.verbs4j.transport.internal.engine.Operation;
import io.verbs4j.transport.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A transport's connections: how they come to be, which engine gets each, and how many there may be. Thread-safe. */
final class Members {
    /** A client has a peer timeout to connect, since its ports may be down, but at least this long. */
    private static final long SHORTEST_CONNECT = TimeUnit.SECONDS.toNanos(30);

    private static final int MAX_WARNINGS = 100;

    private final Transport transport;
    private final Platform platform;
    private final TransportOptions options;
    private final AtomicInteger turn = new AtomicInteger();
    private final AtomicInteger warnings = new AtomicInteger();

    /** The clients that wait for their handler's verdict. */
    private final AtomicInteger applicants = new AtomicInteger();

    private final SpinLock lock = new SpinLock();
    private final Set<Member> all = new LinkedHashSet<>();
    private final Counts ofEnded = new Counts();

    /** How many endpoints have ended with a loss that nobody has asked about, and the latest such loss. */
    private int losses;

    private @Nullable Failure lastLoss;
    private volatile int count;
    private volatile boolean closed;

    Members(Transport transport, Platform platform, TransportOptions options) {
        this.transport = transport;
        this.platform = platform;
        this.options = options;
    }

    private Driver nextDriver() {
        return platform.drivers()
                .get(Math.floorMod(turn.getAndIncrement(), platform.drivers().size()));
    }

    CompletableFuture<Endpoint> connect(
            InetSocketAddress address, InetSocketAddress source, Handler handler, Duration timeout) {
        return connect(platform.network().connect(address, source), handler, timeout);
    }

    CompletableFuture<Endpoint> connect(ControlChannel control, Handler handler, Duration timeout) {
        Driver driver = nextDriver();
        Connection connection = new Connection(driver.engine(), control, TimeUnit.NANOSECONDS.convert(timeout));
        Member member = new Member(transport, driver, connection, handler, false);
        long id = platform.random().getAsLong();
        if (!add(member, () -> connection.startAsClient(member, id))) {
            control.close();
            throw new IllegalStateException("The transport is closed.");
        }
        Operation opening = new Operation();
        CompletableFuture<Endpoint> future = new Promise<>(driver, opening, member::endpoint, _ -> {})
                .start(member.pace, () -> connection.opened.add(opening));
        CompletableFuture<?> _ = future.whenComplete((_, cancelledOrFailed) -> {
            if (cancelledOrFailed != null) {
                connection.abort(Failure.Kind.CLOSED.because("The attempt to connect was cancelled."));
            }
        });
        return future;
    }

    /** Takes a client that has dialled. It has only its socket until the handler has accepted it. */
    void onClient(ControlChannel control, Handler handler) {
        if (count + applicants.get() >= options.maxEndpoints()) {
            refuse(control, "it has " + options.maxEndpoints() + " endpoints, which is its limit");
            return;
        }
        Driver driver = nextDriver();
        applicants.incrementAndGet();
        driver.dispatch(Callback.of(new Pace(), Callback.Kind.ADMISSION, () -> {
            try {
                admit(driver, control, handler);
            } finally {
                applicants.decrementAndGet();
            }
        }));
    }

    private void admit(Driver driver, ControlChannel control, Handler handler) {
        if (!isAccepted(control, handler)) {
            refuse(control, "it does not accept this client");
            return;
        }
        Connection connection = new Connection(
                driver.engine(), control, Math.max(options.peerTimeout().toNanos(), SHORTEST_CONNECT));
        Member member = new Member(transport, driver, connection, handler, true);
        if (!add(member, () -> connection.startAsServer(member))) {
            refuse(control, "it is shutting down");
        }
    }

    private static boolean isAccepted(ControlChannel control, Handler handler) {
        try {
            return handler.accepts(control.peerAddress());
        } catch (RuntimeException | Error thrown) {
            Uncaught.report(thrown);
            return false;
        }
    }

    private static void refuse(ControlChannel control, String reason) {
        control.send(Hello.refusal(reason));
        control.close();
    }

    /** The start comes under the lock, so that the engine has it before any command of a close. */
    private boolean add(Member member, Runnable start) {
        lock.lock();
        try {
            if (!closed) {
                all.add(member);
                count = all.size();
                start.run();
            }
            return !closed;
        } finally {
            lock.unlock();
        }
    }

    void remove(Member member) {
        lock.run(() -> {
            if (all.remove(member)) {
                ofEnded.add(member.connection.counts());
                count = all.size();
                Failure loss = member.unaskedLoss();
                member.isCountedAsLoss = loss != null;
                losses += loss == null ? 0 : 1;
                lastLoss = loss == null ? lastLoss : loss;
            }
        });
    }

    /** The user learns of this endpoint's loss in another way. */
    void forgetLoss(Member member) {
        lock.run(() -> {
            losses -= member.isCountedAsLoss ? 1 : 0;
            member.isCountedAsLoss = false;
        });
    }

    /** Logs why a client was turned away that no handler hears of. A client that keeps trying cannot fill the log. */
    void warnOfClient(String text) {
        int number = warnings.incrementAndGet();
        if (number <= MAX_WARNINGS || Integer.bitCount(number) == 1) {
            platform.slowWork()
                    .execute(() -> System.getLogger(Transport.class.getName()).log(System.Logger.Level.WARNING, text));
        }
    }

    Counts counts() {
        Counts sum = new Counts();
        List<Member> open = new ArrayList<>();
        lock.run(() -> {
            sum.add(ofEnded);
            open.addAll(all);
        });
        open.forEach(member -> sum.add(member.connection.counts()));
        return sum;
    }

    /** Closes all of them, and takes no more. Returns the loss of messages that the user has not been told of, or null. */
    @Nullable
    TransportException close(Duration timeout, Duration forHandlers) {
        List<Member> open = lock.get(() -> {
            closed = true;
            return List.copyOf(all);
        });
        List<Failure> found = Member.closeAll(open, timeout, forHandlers);
        int total = found.size() + lock.get(() -> losses);
        Failure example = found.isEmpty() ? lock.get(() -> lastLoss) : found.getFirst();
        if (total == 0 || example == null) {
            return null;
        }
        String others = total == 1 ? "" : " In all, " + total + " endpoints have lost messages.";
        return TransportException.of(example.kind().because(example.message() + others, example.cause()));
    }
}
