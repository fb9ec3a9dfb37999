package io.verbs4j.perf.run;

import java.util.List;

/**
 * The progress of a run, as a series of marks. A mark holds a time, and how many requests had been posted and had
 * completed by then.
 */
final class Timeline {
    private final long[] times;
    private final long[] posted;
    private final long[] completed;
    private int length;

    Timeline(int capacity) {
        times = new long[capacity];
        posted = new long[capacity];
        completed = new long[capacity];
    }

    void clear() {
        length = 0;
    }

    void mark(long time, long postedSoFar, long completedSoFar) {
        times[length] = time;
        posted[length] = postedSoFar;
        completed[length++] = completedSoFar;
    }

    /** Returns the messages per second from the first mark to the last. */
    double averageRate() {
        return rate(0, length - 1) * 1e9;
    }

    /**
     * Returns the highest rate between any two marks, counting only the messages that were both posted and completed
     * between them. Each pass finds the interval whose count most exceeds what the best rate so far would give, and
     * takes its rate as the new best. That converges in a few passes (Dinkelbach's method), whereas trying every
     * interval would take quadratic time.
     */
    double peakRate() {
        double best = rate(0, length - 1);
        while (true) {
            double greatestLead = 0;
            double candidate = best;
            int from = 0;
            for (int to = 1; to < length; to++) {
                double lead = completed[to] - posted[from] - best * (times[to] - times[from]);
                if (lead > greatestLead && times[to] > times[from]) {
                    greatestLead = lead;
                    candidate = rate(from, to);
                }
                if (posted[to] - posted[from] < best * (times[to] - times[from])) {
                    from = to;
                }
            }
            if (candidate <= best) {
                return best * 1e9;
            }
            best = candidate;
        }
    }

    private double rate(int from, int to) {
        return (double) (completed[to] - posted[from]) / Math.max(1, times[to] - times[from]);
    }

    /**
     * Merges the timelines of several threads. Between two marks of a thread, it takes the posted count from the later
     * and the completed count from the earlier, so that the peak is never overstated.
     */
    static Timeline merge(List<Timeline> threads) {
        if (threads.size() == 1) {
            return threads.getFirst();
        }
        int half = threads.size() / 2;
        Timeline one = merge(threads.subList(0, half));
        Timeline other = merge(threads.subList(half, threads.size()));
        Timeline merged = new Timeline(one.length + other.length);
        int nextOfOne = 0;
        int nextOfOther = 0;
        while (merged.length < merged.times.length) {
            long postedSoFar = one.postedBefore(nextOfOne) + other.postedBefore(nextOfOther);
            boolean oneIsNext = nextOfOther == other.length
                    || (nextOfOne < one.length && one.times[nextOfOne] - other.times[nextOfOther] <= 0);
            long time = oneIsNext ? one.times[nextOfOne++] : other.times[nextOfOther++];
            merged.mark(time, postedSoFar, one.completedBefore(nextOfOne) + other.completedBefore(nextOfOther));
        }
        return merged;
    }

    private long postedBefore(int mark) {
        return posted[Math.min(mark, length - 1)];
    }

    private long completedBefore(int mark) {
        return mark == 0 ? 0 : completed[mark - 1];
    }
}
