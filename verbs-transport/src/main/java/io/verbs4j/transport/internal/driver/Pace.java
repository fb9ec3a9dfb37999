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

    private static final int MAX_CREDIT = 1024;

    private int runsOwed = RUNS_TO_TRUST;

    /** Each quick call earns one. A slow run costs more the longer it takes, up to half of the maximum. */
    private int credit;

    /** Returns whether every recent run was quick, so that the code may run on the polling thread. */
    public boolean isQuick() {
        return runsOwed <= 0;
    }

    /**
     * Returns whether the code may use the threads that a pool keeps for quick tasks. That outlasts a slow run, since the scheduler
     * or the garbage collector holds up any code at times, and code that gets no thread cannot show that it is quick.
     */
    boolean isUsuallyQuick() {
        return credit >= RUNS_TO_TRUST;
    }

    void record(long nanos, int calls) {
        if (nanos > QUICK_NANOS * Math.max(1, calls)) {
            runsOwed = Math.max(runsOwed, RUNS_TO_TRUST);
            credit = Math.max(0, credit - Math.clamp(nanos / QUICK_NANOS, RUNS_TO_TRUST, MAX_CREDIT / 2));
        } else {
            runsOwed = Math.max(0, runsOwed - calls);
            credit = Math.min(MAX_CREDIT, credit + calls);
        }
    }

    void markSlow(boolean blocks) {
        runsOwed = blocks ? RUNS_AFTER_BLOCKING : RUNS_TO_TRUST;
    }
}
