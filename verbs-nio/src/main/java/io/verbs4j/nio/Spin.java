package io.verbs4j.nio;

import io.verbs4j.transport.internal.stream.Pump;

/** Decides how long one waiter polls before it sleeps. It does not poll while its waits are long, or while other threads need the core. */
final class Spin {
    /** After this, it offers the core to others between two polls. The peer may need that very core to answer. */
    private static final long NANOS_WITHOUT_YIELDING = Runtime.getRuntime().availableProcessors() > 1 ? 5_000 : 0;

    /** A yield that takes this long has met a thread that uses up its whole time slice, which a sleeper could have interrupted. */
    private static final long LONG_YIELD_NANOS = 500_000;

    private static final long LONGEST_REST_NANOS = 500_000_000;

    /** A wait of up to so many spins counts as short, since it may have lasted that long only because both ends slept. */
    private static final int SPINS_IN_A_SHORT_WAIT = 3;

    private static final int LONG_WAITS_TO_GIVE_UP = 3;

    private long beganAt;
    private long spinNanos;
    private long restNanos;
    private long restsUntil = System.nanoTime();
    private int longWaits;
    private boolean spins;
    private boolean hasWaited;

    void begin(Pump pump, long now) {
        beganAt = now;
        spinNanos = pump.spinNanos();
        hasWaited = false;
        spins = longWaits < LONG_WAITS_TO_GIVE_UP
                && now - restsUntil >= 0
                && !Thread.currentThread().isVirtual();
    }

    /** Returns whether to poll again. */
    boolean pause(long now) {
        hasWaited = true;
        spins &= now - beganAt < spinNanos;
        if (spins && now - beganAt >= NANOS_WITHOUT_YIELDING) {
            yieldCore(now);
        } else {
            Thread.onSpinWait();
        }
        return spins;
    }

    /** Each long yield that soon follows a rest doubles the next rest. */
    @SuppressWarnings("ThreadPriorityCheck") // Nothing depends on it but speed.
    private void yieldCore(long now) {
        Thread.yield();
        long lost = System.nanoTime() - now;
        if (lost > LONG_YIELD_NANOS) {
            restNanos =
                    Math.min(now - restsUntil < 10 * lost ? 2 * Math.max(restNanos, lost) : lost, LONGEST_REST_NANOS);
            restsUntil = now + lost + restNanos;
        }
    }

    void end() {
        if (hasWaited) {
            boolean wasShort = spins || System.nanoTime() - beganAt < SPINS_IN_A_SHORT_WAIT * spinNanos;
            longWaits = wasShort ? 0 : Math.min(longWaits + 1, LONG_WAITS_TO_GIVE_UP);
        }
    }
}
