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
        @Nullable Pace pace,
        Polling polling) {
    public static final int DEFAULT_RECEIVE_DEPTH = 512;

    private static final int MODERATED_SIGNAL_EVERY = 100;
    private static final int LARGEST_MODERATED_SIZE = 8192;
    private static final int MAX_ITERATIONS_WITH_PEAK = 20000;

    /** The message sizes, ascending. Only a size that the user chose may not be cut down to fit a datagram. */
    public record Sizes(List<Integer> list, boolean all, boolean chosen) {
        public static Sizes defaultOf(Tool tool) {
            return new Sizes(List.of(tool.defaultSize()), false, false);
        }

        public static Sizes only(int size) {
            return new Sizes(List.of(size), false, true);
        }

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
    public record Bound(long iterations, int seconds, int marginSeconds, boolean endless) {
        public static Bound ofIterations(long iterations) {
            return new Bound(iterations, 0, 0, false);
        }

        /** A timed run without margins. */
        public static Bound ofSeconds(int seconds) {
            return new Bound(0, seconds, 0, false);
        }

        /** A queue needs no more entries than the run has messages. */
        public int limitDepth(int depth) {
            return seconds > 0 ? depth : (int) Math.min(depth, iterations);
        }

        /** perftest measures the peak bandwidth only in short, counted runs. */
        public boolean allowsPeak() {
            return seconds == 0 && iterations <= MAX_ITERATIONS_WITH_PEAK;
        }
    }

    /** How many receives wait on each queue pair, or on their shared queue, and how many one call posts. */
    public record Receiving(int depth, int postList, boolean shared) {}

    /** So many messages go together, at this rate: in bytes a second, or else in messages. */
    public record Pace(double perSecond, boolean inBytes, int burst) {
        public double messagesPerSecond(int size) {
            return inBytes ? perSecond / size : perSecond;
        }
    }

    /** The most completions that one poll takes, and the pause before each post of a latency test. */
    public record Polling(int completions, int gapMicros) {
        /** perftest's defaults. */
        public static final Polling DEFAULT = new Polling(16, 0);
    }

    /** A load with perftest's defaults for everything else. */
    public static Load withDefaults(Tool tool, Mode mode, Sizes sizes, Bound bound, int queuePairs) {
        int depth = bound.limitDepth(tool.defaultDepth());
        return new Load(
                sizes,
                bound,
                queuePairs,
                depth,
                Math.min(defaultSignalEvery(mode, sizes), depth),
                1,
                bound.allowsPeak(),
                new Receiving(bound.limitDepth(DEFAULT_RECEIVE_DEPTH), 1, false),
                null,
                Polling.DEFAULT);
    }

    /** perftest's default CQ moderation (-Q) for requests that are posted one at a time. */
    public static int defaultSignalEvery(Mode mode, Sizes sizes) {
        boolean moderated =
                sizes.list().getFirst() <= LARGEST_MODERATED_SIZE || mode.transport() == Transport.UD || mode.sleeps();
        return moderated && mode.transport().isOrdered() ? MODERATED_SIGNAL_EVERY : 1;
    }

    public boolean isTimed() {
        return bound.seconds() > 0;
    }

    public int largestSize() {
        return sizes.largest();
    }

    /** A timed run gets a count that it never reaches, and whose sum over the queue pairs cannot overflow. */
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
                pace,
                polling);
    }
}
