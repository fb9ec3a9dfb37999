package io.verbs4j.perf.plan;

import java.util.List;

/**
 * The work to be done.
 *
 * @param sizes the message sizes, ascending
 * @param iterations messages for each queue pair and size; 0 when the run is bounded by time
 * @param seconds the run's length; 0 when it is bounded by iterations
 * @param marginSeconds the uncounted time at each end of a timed run
 * @param signalEvery one request in this many asks for a completion
 * @param postList how many requests one call posts
 */
public record Load(
        List<Integer> sizes,
        long iterations,
        int seconds,
        int marginSeconds,
        int queuePairs,
        int depth,
        int signalEvery,
        int postList,
        boolean peak) {
    /** More messages than any timed run can send, yet safe to multiply by the number of queue pairs. */
    private static final long ENDLESS = 1L << 48;

    public boolean isTimed() {
        return seconds > 0;
    }

    public int largestSize() {
        return sizes.getLast();
    }

    public long messagesPerQueuePair() {
        return isTimed() ? ENDLESS : iterations;
    }
}
