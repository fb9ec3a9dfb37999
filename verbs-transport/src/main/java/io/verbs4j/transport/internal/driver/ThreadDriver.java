package io.verbs4j.transport.internal.driver;

import io.verbs4j.transport.internal.concurrent.Mailbox;
import io.verbs4j.transport.internal.concurrent.Uncaught;
import io.verbs4j.transport.internal.concurrent.WorkerPool;
import io.verbs4j.transport.internal.engine.Engine;
import io.verbs4j.transport.internal.engine.Host;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Polls an engine on one of two threads. Users' code runs on the pools until it has been quick for a while. From then on the
 * <i>leader</i> runs it between two polls, which saves a switch of threads, but only while the other thread stands by. If the code
 * blocks or takes a few milliseconds, the two swap, and all other code goes to the pools until the slow one has returned.
 */
public final class ThreadDriver implements Driver {
    /** The thread that stands by looks at the leader this often. */
    private static final long LOOK_NANOS = 2_000_000;

    private static final int IDLE_LOOKS_BEFORE_SLEEP = 50;

    /** The leader runs callbacks for this long between two polls, and leaves the rest to the pools. */
    private static final long CALLBACK_NANOS = 1_000_000;

    private final Engine engine;
    private final Map<Callback.Kind, WorkerPool> pools;
    private final long spinNanos;
    private final Mailbox<Callback> ready = new Mailbox<>();
    private final EngineThread first = new EngineThread();
    private final EngineThread second = new EngineThread();

    /** Whoever takes the thread out of here makes it the leader. */
    private final AtomicReference<@Nullable EngineThread> standby = new AtomicReference<>();

    private volatile EngineThread leader = first;
    private volatile boolean closed;

    /** Starts both threads, or throws if the system refuses one. */
    public ThreadDriver(Host host, Map<Callback.Kind, WorkerPool> pools, Duration spin, boolean trimsPools) {
        this.pools = pools;
        spinNanos = spin.toNanos();
        engine = new Engine(host, System.nanoTime(), () -> leader.wake(), trimsPools);
        try {
            first.start();
            second.start();
        } catch (OutOfMemoryError refused) {
            close();
            throw refused;
        }
    }

    @Override
    public Engine engine() {
        return engine;
    }

    @Override
    public void dispatch(Callback callback) {
        if (!callback.pace.isQuick()) {
            giveToPool(callback);
            return;
        }
        ready.add(callback);
        leader.wake();
        if (closed) {
            giveAllToPools();
        }
    }

    private void giveToPool(Callback callback) {
        Objects.requireNonNull(pools.get(callback.kind)).execute(callback, callback.pace.isUsuallyQuick());
    }

    private void giveAllToPools() {
        for (Callback callback = ready.poll(); callback != null; callback = ready.poll()) {
            giveToPool(callback);
        }
    }

    /** The leader polls. */
    @Override
    public void help(BooleanSupplier condition, long nanos) {}

    /** Code that is about to block calls this, so that the polling goes on at once. */
    static void leaveIfCurrent() {
        if (Thread.currentThread() instanceof EngineThread thread) {
            thread.handOver(true);
        }
    }

    @Override
    public void close() {
        closed = true;
        engine.stop();
        LockSupport.unpark(first);
        LockSupport.unpark(second);
        giveAllToPools();
    }

    private final class EngineThread extends Thread {
        /** It is odd while a callback runs. */
        private volatile long turn;

        private volatile boolean sleeping;
        private @Nullable Callback running;

        EngineThread() {
            super(null, null, "verbs4j-engine", 0, false);
            setDaemon(true);
        }

        void wake() {
            if (sleeping) {
                sleeping = false;
                LockSupport.unpark(this);
            }
        }

        /** Makes the other thread the leader, if this one is and the other stands by. */
        void handOver(boolean blocks) {
            Callback slow = running;
            if (slow != null) {
                slow.pace.markSlow(blocks);
            }
            EngineThread next = leader == this ? standby.getAndSet(null) : null;
            if (next != null) {
                leader = next;
                LockSupport.unpark(next);
                wake();
            }
        }

        @Override
        public void run() {
            while (!closed) {
                try {
                    if (leader == this) {
                        lead();
                    } else {
                        standBy();
                    }
                } catch (Throwable failure) {
                    Uncaught.report(failure);
                }
            }
        }

        private void lead() {
            engine.setDriver(this);
            boolean wasBusy = true;
            for (long idleSince = 0; leader == this && !closed; ) {
                long now = System.nanoTime();
                idleSince = wasBusy ? now : idleSince;
                wasBusy = engine.poll(now) + runCallbacks() > 0;
                if (!wasBusy && now - idleSince >= spinNanos) {
                    wasBusy = sleepUntilWoken();
                }
            }
        }

        /** The flag is set before the last look, so whoever brings work later is sure to see it. Returns whether there is work. */
        private boolean sleepUntilWoken() {
            sleeping = true;
            boolean idle = engine.requestNotifications() && engine.poll(System.nanoTime()) == 0 && ready.size() == 0;
            if (idle && sleeping && leader == this && !closed) {
                Thread.interrupted();
                LockSupport.parkNanos(this, engine.nanosToTick(System.nanoTime()));
            }
            sleeping = false;
            return !idle;
        }

        private int runCallbacks() {
            int count = ready.size();
            long start = count == 0 ? 0 : System.nanoTime();
            long now = start;
            for (int left = count; left > 0 && leader == this; left--) {
                Callback callback = ready.poll();
                EngineThread other = standby.get();
                if (callback != null && other != null && now - start < CALLBACK_NANOS) {
                    now = runCallback(callback, other, now);
                } else if (callback != null) {
                    giveToPool(callback);
                }
            }
            return count;
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // Only this thread counts its turns.
        private long runCallback(Callback callback, EngineThread other, long start) {
            running = callback;
            turn++;
            other.wake();
            int calls;
            try {
                calls = callback.call(true);
            } finally {
                running = null;
                turn++;
                Thread.interrupted(); // One user's interrupt is not meant for the next.
            }
            long end = System.nanoTime();
            callback.pace.record(end - start, calls);
            return end;
        }

        private void standBy() {
            EngineThread other = this == first ? second : first;
            standby.set(this);
            long seen = other.turn;
            long seenAt = System.nanoTime();
            while (leader != this && !closed) {
                long current = other.turn;
                long now = System.nanoTime();
                if (current != seen) {
                    seen = current;
                    seenAt = now;
                } else if (current % 2 == 1 && now - seenAt >= LOOK_NANOS) {
                    other.handOver(false);
                }
                sleeping = now - seenAt >= IDLE_LOOKS_BEFORE_SLEEP * LOOK_NANOS && current % 2 == 0;
                Thread.interrupted();
                LockSupport.parkNanos(this, sleeping && other.turn == seen ? Long.MAX_VALUE : LOOK_NANOS);
                sleeping = false;
            }
        }
    }
}
