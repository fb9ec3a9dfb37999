package io.verbs4j.transport.internal.concurrent;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A lock for short sections that never block. It is not reentrant. A monitor may be promised to a waiting virtual thread that
 * has no carrier, and would then hold an engine up. This lock has no queue, so only a running thread ever has it.
 */
public final class SpinLock {
    private static final int SPINS = 1000;
    private static final long PAUSE_NANOS = 10_000;

    private final AtomicBoolean held = new AtomicBoolean();

    public void lock() {
        if (!held.compareAndSet(false, true)) {
            contend();
        }
    }

    private void contend() {
        for (int spins = 0; held.get() || !held.compareAndSet(false, true); spins++) {
            // A virtual thread that parks gives its carrier up, and may hold another of these locks.
            if (spins < SPINS || Thread.currentThread().isVirtual()) {
                Thread.onSpinWait();
            } else {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        }
    }

    public void unlock() {
        held.setRelease(false);
    }

    /** Runs the action under the lock. The lambda may be allocated, so this is not for the path of a message. */
    public void run(Runnable action) {
        lock();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    /** Does what {@link #run} does, for an action with a result. */
    public <T extends @Nullable Object> T get(Supplier<T> action) {
        lock();
        try {
            return action.get();
        } finally {
            unlock();
        }
    }
}
