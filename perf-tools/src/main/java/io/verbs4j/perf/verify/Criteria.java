package io.verbs4j.perf.verify;

/**
 * What a pair must show. Each side has its own, and the stricter counts. A number of 0 was not given.
 *
 * @param percent the pass mark as a percentage of the link's rate
 * @param gigabits the pass mark in Gb/s
 * @param seconds how long each bandwidth test runs
 * @param rails how many rails the two must have in common
 * @param gpu whether either side uses GPU memory
 */
public record Criteria(double percent, double gigabits, int seconds, int rails, boolean gpu, boolean ignoreSubnets) {
    private static final int USUAL_SECONDS = 2;
    private static final double USUAL_PERCENT = 90;
    private static final double GPU_PERCENT = 75;
    /** RoCE v2's bytes on the wire for each packet, beyond its payload. */
    private static final double OVERHEAD = 82;

    private static final int FULL_MTU = 4096;

    Criteria and(Criteria other) {
        return new Criteria(
                Math.max(percent, other.percent),
                Math.max(gigabits, other.gigabits),
                Math.max(seconds, other.seconds),
                Math.max(rails, other.rails),
                gpu || other.gpu,
                ignoreSubnets || other.ignoreSubnets);
    }

    int secondsEach() {
        return seconds > 0 ? seconds : USUAL_SECONDS;
    }

    /** The pass mark in Gb/s; 0 if it cannot be known. */
    double least(double linkGigabits, int mtu) {
        if (percent > 0 || gigabits > 0) {
            return Math.max(gigabits, linkGigabits * percent / 100);
        }
        double efficiency = (mtu / (mtu + OVERHEAD)) / (FULL_MTU / (FULL_MTU + OVERHEAD));
        return linkGigabits * (gpu ? GPU_PERCENT : USUAL_PERCENT) / 100 * efficiency;
    }
}
