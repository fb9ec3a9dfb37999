package io.verbs4j.perf.run;

import io.verbs4j.perf.plan.Load;

/** Releases messages in bursts, each at the end of its interval, so that the average never exceeds the rate. */
final class Pacer {
    private final Load.Pace pace;
    private final double shareOfRate;
    private double burstsPerNano;
    private long start;

    Pacer(Load.Pace pace, double shareOfRate) {
        this.pace = pace;
        this.shareOfRate = shareOfRate;
    }

    void start(int size) {
        burstsPerNano = pace.messagesPerSecond(size) * shareOfRate / pace.burst() / 1e9;
        start = System.nanoTime();
    }

    /** How many messages may have been posted by now. */
    long due() {
        return (long) (Math.floor((System.nanoTime() - start) * burstsPerNano) * pace.burst());
    }
}
