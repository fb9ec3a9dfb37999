package io.verbs4j.perf.run;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.support.ToolException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps time for the loops from a thread of its own: stops them when the peer leaves, they stall, or time is up. */
public final class Watchdog implements AutoCloseable {
    private static final long TICK_NANOS = Duration.ofMillis(100).toNanos();
    /** A C ping-pong's peer leaves without a word once it is done, perhaps just before we are. */
    private static final long GRACE_NANOS = Duration.ofSeconds(2).toNanos();
    /** How long unreliable messages may trail the sender's word that it is done. */
    private static final long STRAGGLER_NANOS = Duration.ofMillis(500).toNanos();

    /**
     * What to watch for.
     *
     * @param lossy whether messages that the loops wait for may never come
     * @param progress told how far the loops have come, at every tick
     */
    public record Orders(Duration stallLimit, @Nullable Window window, boolean lossy, Consumer<Reading> progress) {
        public static Orders within(Duration stallLimit) {
            return new Orders(stallLimit, null, false, reading -> {});
        }
    }

    private final ControlChannel channel;
    private final Thread thread;
    private volatile boolean closed;
    private @Nullable Watch watch;

    /** The channel is touched only during {@link #supervise}, when its owner does not use it. */
    public Watchdog(ControlChannel channel) {
        this.channel = channel;
        thread = Thread.ofPlatform().daemon().name("verbs4j-watchdog").start(this::patrol);
    }

    /** Runs work that drives the given loops, and throws if they had to be stopped early. */
    public void supervise(Loop[] loops, Orders orders, Runnable work) {
        Watch current = new Watch(loops, orders);
        assign(current);
        if (orders.window() != null) {
            LockSupport.unpark(thread);
        }
        try {
            work.run();
        } finally {
            assign(null);
        }
        if (current.failure != null) {
            throw current.failure;
        }
    }

    private synchronized void assign(@Nullable Watch next) {
        watch = next;
    }

    private void patrol() {
        while (!closed) {
            LockSupport.parkNanos(inspect());
        }
    }

    private synchronized long inspect() {
        if (watch == null || watch.stopped) {
            return TICK_NANOS;
        }
        try {
            return Math.clamp(watch.inspect(), 1, TICK_NANOS);
        } catch (RuntimeException failure) {
            watch.stop(failure);
            return TICK_NANOS;
        }
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
    }

    private final class Watch {
        private final Loop[] loops;
        private final Orders orders;
        private final Reading initial;
        private Reading lastProgress;
        private long peerLastSeenAt;
        private boolean stopped;
        private @Nullable RuntimeException failure;

        Watch(Loop[] loops, Orders orders) {
            this.loops = loops;
            this.orders = orders;
            initial = Reading.of(loops);
            lastProgress = initial;
            peerLastSeenAt = initial.nanos();
        }

        /** Returns how long until it should look again. */
        long inspect() {
            Reading now = Reading.of(loops);
            boolean started = now.messages() > initial.messages();
            Window window = orders.window();
            long pause = TICK_NANOS;
            if (window != null) {
                pause = window.advance(now, started);
                for (Loop loop : loops) {
                    loop.count(window.isCounting());
                }
            }
            if (now.messages() != lastProgress.messages()) {
                lastProgress = now;
            }
            if (!channel.peerHasLeft()) {
                peerLastSeenAt = now.nanos();
            }
            long idle = now.nanos() - lastProgress.nanos();
            if (pause <= 0 || (orders.lossy() && restIsLost(started, idle))) {
                stop(null);
            } else if (now.nanos() - peerLastSeenAt > (channel.peerIsVerbs4j() ? 0 : GRACE_NANOS)) {
                stop(channel.departure());
            } else if (idle > orders.stallLimit().toNanos()) {
                stop(new ToolException(
                        "No message got through for " + orders.stallLimit().toSeconds()
                                + " s. Check that the peer is not frozen, and that the RDMA link between the two ports carries"
                                + " traffic; --timeout sets this limit." + channel.likelyMismatch()));
            }
            orders.progress().accept(now.since(initial));
            return pause;
        }

        /** A server hears when the peer is done. A client must speak first, so it can only go by the silence. */
        private boolean restIsLost(boolean started, long idle) {
            return channel.isClient()
                    ? started && idle > GRACE_NANOS
                    : idle > STRAGGLER_NANOS && channel.available() > 0;
        }

        private void stop(@Nullable RuntimeException reason) {
            stopped = true;
            failure = reason;
            for (Loop loop : loops) {
                loop.stop();
            }
        }
    }
}
