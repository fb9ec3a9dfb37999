package io.verbs4j.transport.internal.driver;

import io.verbs4j.transport.internal.concurrent.Mailbox;
import io.verbs4j.transport.internal.engine.Engine;
import io.verbs4j.transport.internal.engine.Host;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Lets the user's own thread poll an engine and run its callbacks. A thread that waits for the transport polls meanwhile. */
public final class CallerDriver implements Driver {
    /** Only one thread is woken for work, and another's poll may make a helper's condition true. So such threads take naps. */
    private static final long SHORTEST_NAP = 1_000_000;

    private static final long LONGEST_NAP = 10_000_000;

    /** A helper's nap is this fraction of the time for which it has waited. */
    private static final int NAPS_PER_WAIT = 16;

    /** The thread that is in the engine may be a virtual one that has lost its carrier, so nobody may spin for it. */
    private static final long NAP_WHILE_BUSY = 50_000;

    private final Engine engine;
    private final long spinNanos;
    private final Mailbox<Callback> ready = new Mailbox<>();

    /** One callback runs at a time. One that waits for the transport polls the engine, but runs no others. */
    private final AtomicBoolean calling = new AtomicBoolean();

    /** One thread at a time sleeps until there is work. */
    private final AtomicBoolean sleeping = new AtomicBoolean();

    private @Nullable Thread lastCaller;
    private volatile @Nullable Thread sleeper;
    private volatile boolean closed;
    private volatile Pollers others = _ -> {};
    private volatile Runnable onCallbacks = () -> {};

    /** Threads that poll, and that sleep in a way of their own. */
    public interface Pollers {
        void onWork(boolean byCompletion);
    }

    public CallerDriver(Host host, long spinNanos) {
        this.spinNanos = spinNanos;
        engine = new Engine(host, System.nanoTime(), this::wake, () -> wake(true), true);
    }

    @Override
    public Engine engine() {
        return engine;
    }

    /** Ends a sleep in {@link #poll(long)}. */
    private void wake() {
        wake(false);
    }

    private void wake(boolean byCompletion) {
        others.onWork(byCompletion);
        Thread thread = sleeper;
        if (thread != null) {
            sleeper = null;
            LockSupport.unpark(thread);
        }
    }

    @Override
    public void dispatch(Callback callback) {
        ready.add(callback);
        announceCallbacks();
    }

    private void announceCallbacks() {
        onCallbacks.run();
        wake();
    }

    /** Polls once, runs the callbacks that are ready, and returns how much work that was. */
    public int poll() {
        if (!Thread.currentThread().equals(lastCaller)) {
            lastCaller = Thread.currentThread();
            engine.setDriver(lastCaller);
        }
        return engine.poll(System.nanoTime()) + runCallbacks();
    }

    /** The action runs when there is something for {@link #runCallbacks}. */
    public void alsoWake(Pollers pollers, Runnable action) {
        onCallbacks = action;
        others = pollers;
    }

    public long spinNanos() {
        return spinNanos;
    }

    public boolean isClosed() {
        return closed;
    }

    /** Runs the callbacks that are ready, unless another thread is doing so, and returns how many. */
    public int runCallbacks() {
        int count = ready.size();
        if (count == 0 || !calling.compareAndSet(false, true)) {
            return 0;
        }
        try {
            // Nobody polls a transport that is closed, so its last callbacks all run now.
            for (int left = count; left > 0 || (closed && ready.size() > 0); left--) {
                Callback callback = ready.poll();
                if (callback != null) {
                    callback.call(true);
                }
            }
        } finally {
            calling.set(false);
        }
        if (ready.size() > 0) {
            announceCallbacks(); // A thread may have gone to sleep because this one was calling.
        }
        return count;
    }

    /** Polls until there has been work, the time is over, or the thread is interrupted. Returns how much work there was. */
    public int poll(long nanos) {
        return poll(nanos, spinNanos, SHORTEST_NAP, () -> false);
    }

    private int poll(long nanos, long spin, long nap, BooleanSupplier isOver) {
        for (long start = System.nanoTime(); ; ) {
            int work = poll();
            long waited = System.nanoTime() - start;
            if (work == 0 && waited < nanos && waited >= spin && !closed) {
                work = sleep(nanos - waited, nap);
                work += runCallbacks();
            }
            if (work > 0
                    || waited >= nanos
                    || closed
                    || isOver.getAsBoolean()
                    || Thread.currentThread().isInterrupted()) {
                return work;
            }
        }
    }

    private int sleep(long nanos, long nap) {
        if (!sleeping.compareAndSet(false, true)) {
            LockSupport.parkNanos(this, Math.min(nanos, nap));
            return 0;
        }
        try {
            sleeper = Thread.currentThread();
            boolean armed = engine.requestNotifications();
            int work = engine.poll(System.nanoTime());
            if (work == 0 && (ready.size() == 0 || calling.get()) && sleeper != null) {
                LockSupport.parkNanos(
                        this,
                        Math.min(
                                nanos,
                                armed
                                        ? Math.max(engine.nanosToTick(System.nanoTime()), NAP_WHILE_BUSY)
                                        : NAP_WHILE_BUSY));
            }
            return work;
        } finally {
            sleeper = null;
            sleeping.set(false);
        }
    }

    @Override
    public void help(BooleanSupplier condition, long nanos) {
        long start = System.nanoTime();
        boolean hadWork = true;
        for (long waited = 0;
                !condition.getAsBoolean()
                        && waited < nanos
                        && !closed
                        && !Thread.currentThread().isInterrupted();
                waited = System.nanoTime() - start) {
            long nap = Math.clamp(waited / NAPS_PER_WAIT, SHORTEST_NAP, LONGEST_NAP);
            hadWork = poll(Math.min(nanos - waited, nap), hadWork ? spinNanos : 0, nap, condition) > 0;
        }
    }

    @Override
    public void close() {
        closed = true;
        engine.stop();
        wake();
        runCallbacks();
    }
}
