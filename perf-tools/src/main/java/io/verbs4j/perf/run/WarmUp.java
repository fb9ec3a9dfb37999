package io.verbs4j.perf.run;

import io.verbs4j.perf.plan.Load;
import java.time.Duration;
import java.util.List;

/** Rehearses a loop in short rounds until the compiler has nothing left to do, or time is up. */
public final class WarmUp {
    public static final int SIZE = 2;

    private static final int MAX_DEPTH = 128;
    private static final double BRISK_PACE = 1e8;
    private static final int MAX_QUEUE_PAIRS = 2;

    /** The optimising compiler takes a method after about 5000 calls, and checks the count every 1024. */
    private static final int QUIET_ROUNDS = 6200;

    private static final Duration AFTERTHOUGHT_LIMIT = Duration.ofMillis(200);
    private static final long CHECK_EVERY_NANOS = 20_000_000;

    /** Other threads that use less than this share of a core are not compiling. */
    private static final int IDLE_ONE_IN = 20;

    private final Loop loop;
    private final boolean someInline;
    private final boolean allInline;
    private boolean settled;

    /** The loop must be connected to itself, so that the peer sees nothing of this. */
    public WarmUp(Loop loop, Load real, int inlineLimit) {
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

    public void settle(Duration limit) {
        settled = rehearseUntilQuiet(QUIET_ROUNDS, limit);
    }

    /** Once the loop is compiled, one quiet moment is enough. */
    public void settleAgain() {
        rehearseUntilQuiet(1, AFTERTHOUGHT_LIMIT);
        // Asking the kernel whether the compiler is idle may itself give it a small job.
        rehearseUntil(System.nanoTime() + CHECK_EVERY_NANOS / 2, 0);
    }

    private boolean rehearseUntilQuiet(int quietRounds, Duration limit) {
        boolean quiet = false;
        long start = System.nanoTime();
        long checkedAt = start;
        long othersBefore = Linux.otherThreadsCpuTime();
        int round = 0;
        int lastBusyRound = 0;
        while (!quiet && loop.running && checkedAt - start < limit.toNanos()) {
            round = rehearseUntil(checkedAt + CHECK_EVERY_NANOS, round);
            long now = System.nanoTime();
            long others = Linux.otherThreadsCpuTime();
            if (others - othersBefore > (now - checkedAt) / IDLE_ONE_IN) {
                lastBusyRound = round;
            }
            quiet = round - lastBusyRound >= quietRounds;
            checkedAt = now;
            othersBefore = others;
        }
        return quiet;
    }

    private int rehearseUntil(long deadline, int firstRound) {
        int round = firstRound;
        do {
            loop.rehearse(round, SIZE, allInline || (someInline && round % 2 == 0));
            round++;
        } while (loop.running && System.nanoTime() - deadline < 0);
        return round;
    }

    public boolean settled() {
        return settled;
    }
}
