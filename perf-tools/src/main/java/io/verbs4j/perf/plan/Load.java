package io.verbs4j.perf.plan;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The work to be done.
 *
 * @param signalEvery one request in this many asks for a completion
 * @param postList how many requests one call posts
 */
public record Load(
        Sizes sizes,
        Bound bound,
        int queuePairs,
        int depth,
        int signalEvery,
        int postList,
        boolean peak,
        Receiving receiving,
        @Nullable Pace pace) {
    /** The message sizes, ascending. Only a size that the user chose may not be cut down to fit a datagram. */
    public record Sizes(List<Integer> list, boolean all, boolean chosen) {
        public int largest() {
            return list.getLast();
        }
    }

    /**
     * When the run ends.
     *
     * @param iterations messages for each queue pair and size; 0 under -D
     * @param seconds the run's length, or the time between an endless run's rows; 0 if it counts messages
     * @param marginSeconds the uncounted time at each end of a timed run
     */
    public record Bound(long iterations, int seconds, int marginSeconds, boolean endless) {}

    /** How many receives wait on each queue pair, or on their shared queue, and how many one call posts. */
    public record Receiving(int depth, int postList, boolean shared) {}

    /** So many messages go together, at this rate: in bytes a second, or else in messages. */
    public record Pace(double perSecond, boolean inBytes, int burst) {
        public double messagesPerSecond(int size) {
            return inBytes ? perSecond / size : perSecond;
        }
    }

    public boolean isTimed() {
        return bound.seconds() > 0;
    }

    public int largestSize() {
        return sizes.largest();
    }

    /** For a timed run, more than centuries could send, yet safe to add up. */
    public long messagesPerQueuePair() {
        return isTimed() ? Long.MAX_VALUE / 4 / queuePairs : bound.iterations();
    }

    Load withSizes(List<Integer> list) {
        return new Load(
                new Sizes(list, sizes.all(), sizes.chosen()),
                bound,
                queuePairs,
                depth,
                signalEvery,
                postList,
                peak,
                receiving,
                pace);
    }
}
