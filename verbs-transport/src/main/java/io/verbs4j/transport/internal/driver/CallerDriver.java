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
    /** Another thread's poll may make a helper's condition true, and does not wake it. */
    private static final long HELPERS_LONGEST_SLEEP = 1_000_000;

    private final Engine engine;
    private final long spinNanos;
    private final Mailbox<Callback> ready = new Mailbox<>();

    /** One callback runs at a time. One that waits for the transport polls the engine, but runs no others. */
    private final AtomicBoolean calling = new AtomicBoolean();

    private @Nullable Thread lastCaller;
    private volatile @Nullable Thread sleeper;
    private volatile boolean closed;

    public CallerDriver(Host host, long spinNanos) {
        this.spinNanos = spinNanos;
        engine = new Engine(host, System.nanoTime(), this::wake, true);
    }

    @Override
    public Engine engine() {
        return engine;
    }

    /** Ends a sleep in {@link #poll(long)}. */
    private void wake() {
        Thread thread = sleeper;
        if (thread != null) {
            sleeper = null;
            LockSupport.unpark(thread);
        }
    }

    @Override
    public void dispatch(Callback callback) {
        ready.add(callback);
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

    private int runCallbacks() {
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
            calling.setRelease(false);
        }
        return count;
    }

    /** Polls until there has been work, the time is over, or the thread is interrupted. Returns how much work there was. */
    public int poll(long nanos) {
        for (long start = System.nanoTime(); ; ) {
            int work = poll();
            long waited = System.nanoTime() - start;
            if (work == 0 && waited < nanos && waited >= spinNanos && !closed) {
                work = sleep(nanos - waited);
            }
            if (work > 0 || waited >= nanos || closed || Thread.currentThread().isInterrupted()) {
                return work;
            }
        }
    }

    private int sleep(long nanos) {
        sleeper = Thread.currentThread();
        boolean armed = engine.requestNotifications();
        int work = poll();
        if (work == 0 && armed && Thread.currentThread().equals(sleeper)) {
            LockSupport.parkNanos(this, Math.min(nanos, engine.nanosToTick(System.nanoTime())));
        }
        if (Thread.currentThread().equals(sleeper)) {
            sleeper = null;
        }
        return work;
    }

    @Override
    public void help(BooleanSupplier condition, long nanos) {
        for (long start = System.nanoTime(), left = nanos;
                !condition.getAsBoolean()
                        && left > 0
                        && !closed
                        && !Thread.currentThread().isInterrupted();
                left = nanos - (System.nanoTime() - start)) {
            poll(Math.min(left, HELPERS_LONGEST_SLEEP));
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
