package io.verbs4j.transport.internal.driver;

/**
 * How long one endpoint's handler, or the dependants of its futures, have taken of late. Code counts as slow until it has shown
 * otherwise. A race between threads only changes how soon that is.
 */
public final class Pace {
    private static final long QUICK_NANOS = 200_000;
    private static final int RUNS_TO_TRUST = 16;

    /** Code that waits for the transport will do so again, however short each wait is. */
    private static final int RUNS_AFTER_BLOCKING = 1000;

    private int runsOwed = RUNS_TO_TRUST;

    public boolean isQuick() {
        return runsOwed <= 0;
    }

    void record(long nanos, int calls) {
        if (nanos > QUICK_NANOS * Math.max(1, calls)) {
            runsOwed = Math.max(runsOwed, RUNS_TO_TRUST);
        } else if (runsOwed > 0) {
            runsOwed -= calls;
        }
    }

    void markSlow(boolean blocks) {
        runsOwed = blocks ? RUNS_AFTER_BLOCKING : RUNS_TO_TRUST;
    }
}
