package io.verbs4j.perf.run;

/**
 * Counts how often a timed loop ran as optimised code, and how often in the interpreter or as C1's profiling code.
 *
 * <p>Multiplying a signaling NaN by 1 sets its quiet bit. The interpreter and C1 carry out that multiplication, and the
 * optimising compiler (C2) removes it. So the product tells which of them is running the method that contains it, also
 * after a deoptimisation, and costs optimised code next to nothing. Each method of a timed loop must write the
 * multiplication itself, since a helper would be compiled on its own: {@code probe.note(probe.signalingNan * 1f)}. On a
 * JVM that never removes it, the loop counts as not optimised, and the tools warn.
 */
final class JitProbe {
    private static final int QUIET_BIT = 22;
    /** Unoptimised code is up to 100 times slower, so one slow pass in 2000 can take 5% of the time. */
    private static final int TOLERATED_ONE_IN = 2000;

    /** It is not final, so that no compiler takes it for a constant. */
    float signalingNan = Float.intBitsToFloat(0x7fa00000);

    private long passes;
    private long slowPasses;

    /** Counts one pass through a method of the loop. The product's quiet bit is set if the pass was not optimised. */
    void note(float product) {
        passes++;
        slowPasses += (Float.floatToRawIntBits(product) >>> QUIET_BIT) & 1;
    }

    void reset() {
        passes = 0;
        slowPasses = 0;
    }

    /** Returns whether every pass since the reset was optimised. */
    boolean alwaysOptimised() {
        return passes > 0 && slowPasses == 0;
    }

    /** Returns whether enough passes since the reset were not optimised to change a figure. */
    boolean wasSlow() {
        return slowPasses > passes / TOLERATED_ONE_IN;
    }
}
