package io.verbs4j.transport.internal.engine;

import java.util.concurrent.TimeUnit;

/** An engine's time, which moves in ticks. It stands still while the engine is not polled, so no peer is blamed for that. */
final class Clock {
    static final long TICK = TimeUnit.MILLISECONDS.toNanos(100);
    static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private static final long LONGEST_STEP = 3 * TICK;

    private volatile long time;
    private volatile long lastTickAt;

    Clock(long now) {
        lastTickAt = now;
    }

    /** Returns the nanoseconds for which the engine has run. Any thread may ask. */
    long time() {
        return time;
    }

    /** Returns whether so many nanoseconds have surely passed since a reading, which may have been a tick old. */
    boolean hasPassed(long since, long nanos) {
        return time - since - TICK >= nanos;
    }

    long nanosToTick(long now) {
        return TICK - (now - lastTickAt);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the engine sets the clock.
    void tick(long now) {
        time += Math.min(now - lastTickAt, LONGEST_STEP);
        lastTickAt = now;
    }
}
