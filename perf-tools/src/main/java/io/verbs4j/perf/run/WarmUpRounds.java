package io.verbs4j.perf.run;

import io.verbs4j.perf.plan.Load;
import java.time.Duration;
import java.util.List;

/**
 * Runs a loop in short rounds until its {@link JitProbe} shows that it is optimised, or time is up. It also waits for
 * the compiler's other work, which could be a method that the loop calls, and would compete with the run for a core.
 */
public final class WarmUpRounds {
    public static final int SIZE = 2;

    private static final int MAX_DEPTH = 128;
    private static final double BRISK_PACE = 1e8;
    private static final int MAX_QUEUE_PAIRS = 2;

    /** So many rounds in a row must be optimised, which gives a rare branch time to cause its deoptimisation. */
    private static final int CONFIRMING_ROUNDS = 400;
    /** The optimising compiler takes a method after about 5000 calls. A JVM that has not after this many never will. */
    private static final int HOPELESS_ROUNDS = 50_000;

    private static final long CHECK_EVERY_NANOS = 10_000_000;

    private final Loop loop;
    private final boolean someInline;
    private final boolean allInline;
    private int round;

    /** The loop must be connected to itself, so that the peer sees nothing of this. */
    public WarmUpRounds(Loop loop, Load real, int inlineLimit) {
        this.loop = loop;
        someInline = real.sizes().list().getFirst() <= inlineLimit && SIZE <= inlineLimit;
        allInline = someInline && real.largestSize() <= inlineLimit;
    }

    /** A small load that takes the same branches as the real one. */
    public static Load miniature(Load real) {
        int depth = Math.max(Math.min(real.depth(), MAX_DEPTH), real.postList());
        int queuePairs = Math.min(real.queuePairs(), MAX_QUEUE_PAIRS);
        // The receives outnumber a round's messages, or unreliable ones would be dropped.
        Load.Receiving receiving = real.receiving();
        int receives = (Math.max(2 * MAX_DEPTH, 12 * real.postList()) + 2 * receiving.postList()) * queuePairs;
        return new Load(
                new Load.Sizes(List.of(SIZE), false, true),
                new Load.Bound(0, 0, 0, false),
                queuePairs,
                depth,
                Math.min(real.signalEvery(), depth),
                real.postList(),
                real.peak(),
                new Load.Receiving(receives, receiving.postList(), receiving.shared()),
                real.pace() == null ? null : new Load.Pace(BRISK_PACE, false, depth));
    }

    public Loop loop() {
        return loop;
    }

    /** Returns whether the loop is optimised and the compiler has finished. */
    public boolean settle(Duration limit) {
        loop.confineToThisThread();
        long start = System.nanoTime();
        int firstRound = round;
        int lastSlowRound = round;
        while (loop.running && System.nanoTime() - start < limit.toNanos()) {
            if (!runRoundsFor(CHECK_EVERY_NANOS)) {
                lastSlowRound = round;
            }
            boolean optimised = round - lastSlowRound >= CONFIRMING_ROUNDS;
            if ((optimised || round - firstRound > HOPELESS_ROUNDS) && !CompilerThreads.areBusy()) {
                return optimised;
            }
        }
        return false;
    }

    /** Returns whether all of it ran as optimised code. */
    private boolean runRoundsFor(long nanos) {
        long start = System.nanoTime();
        loop.probe.reset();
        do {
            loop.warmUpRound(round, SIZE, allInline || (someInline && round % 2 == 0));
            round++;
        } while (loop.running && System.nanoTime() - start < nanos);
        return loop.probe.alwaysOptimised();
    }
}
