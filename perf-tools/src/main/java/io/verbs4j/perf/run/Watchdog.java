package io.verbs4j.perf.run;

import io.verbs4j.perf.connect.ControlChannel;
import io.verbs4j.perf.connect.PeerException;
import io.verbs4j.perf.plan.ToolException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Keeps time for the loops from a thread of its own: stops them when the peer leaves, they stall, or time is up. */
public final class Watchdog implements AutoCloseable {
    private static final long TICK_NANOS = Duration.ofMillis(100).toNanos();

    /** A ping-pong's peer leaves without a word once it is done, perhaps just before we are. */
    private static final long GRACE_NANOS = Duration.ofSeconds(2).toNanos();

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
    public void supervise(Loop[] loops, Duration stallLimit, @Nullable Window window, Runnable work) {
        Watch current = new Watch(loops, stallLimit, window);
        assign(current);
        if (window != null) {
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
        long pause = watch == null ? 0 : watch.inspect();
        return pause <= 0 ? TICK_NANOS : Math.min(pause, TICK_NANOS);
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
    }

    private final class Watch {
        private final Loop[] loops;
        private final Duration stallLimit;
        private final @Nullable Window window;
        private final long initialProgress;
        private long lastProgress;
        private long lastProgressAt = System.nanoTime();
        private long peerLastSeenAt = lastProgressAt;
        private boolean stopped;
        private @Nullable ToolException failure;

        Watch(Loop[] loops, Duration stallLimit, @Nullable Window window) {
            this.loops = loops;
            this.stallLimit = stallLimit;
            this.window = window;
            initialProgress = progress();
            lastProgress = initialProgress;
        }

        long inspect() {
            if (stopped) {
                return 0;
            }
            long progress = progress();
            long now = System.nanoTime();
            long pause = window == null ? TICK_NANOS : window.advance(now, progress - initialProgress);
            if (progress != lastProgress) {
                lastProgress = progress;
                lastProgressAt = now;
            }
            if (!channel.peerHasLeft()) {
                peerLastSeenAt = now;
            }
            if (pause <= 0) {
                stop(null);
            } else if (now - peerLastSeenAt > GRACE_NANOS) {
                stop(channel.departure());
            } else if (now - lastProgressAt > stallLimit.toNanos()) {
                stop(new ToolException(
                        "No message got through for " + stallLimit.toSeconds() + " s. Check that the peer"
                                + " is not frozen, and that the RDMA link between the two ports carries traffic. "
                                + PeerException.SAME_OPTIONS));
            }
            return pause;
        }

        private long progress() {
            long sum = 0;
            for (Loop loop : loops) {
                sum += loop.progress();
            }
            return sum;
        }

        private void stop(@Nullable ToolException reason) {
            stopped = true;
            failure = reason;
            for (Loop loop : loops) {
                loop.stop();
            }
        }
    }
}
