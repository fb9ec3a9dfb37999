package io.verbs4j.perf.run;

import io.verbs4j.perf.plan.Load;

/**
 * The software rate limiter. It releases each burst at the end of its interval, so that the average never exceeds the
 * limit.
 */
final class Pacer {
    private final Load.Pace pace;
    private final double fractionOfRate;
    private double burstsPerNano;
    private long start;

    /** Each thread has its own pacer, and gets the given fraction of the whole rate. */
    Pacer(Load.Pace pace, double fractionOfRate) {
        this.pace = pace;
        this.fractionOfRate = fractionOfRate;
    }

    void start(int size) {
        burstsPerNano = pace.messagesPerSecond(size) * fractionOfRate / pace.burst() / 1e9;
        start = System.nanoTime();
    }

    /** Returns how many messages may have been posted by now. */
    long due() {
        return (long) (Math.floor((System.nanoTime() - start) * burstsPerNano) * pace.burst());
    }
}
