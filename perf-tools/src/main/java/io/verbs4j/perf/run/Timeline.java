package io.verbs4j.perf.run;

import java.util.List;

/** Marks along a run: at this time, so many requests had been posted and so many had completed. */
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

    /** Messages a second, from the first mark to the last. */
    double averageRate() {
        return rate(0, length - 1) * 1e9;
    }

    /**
     * The best rate between any two marks, counting only messages that were both posted and completed between them.
     * Each pass finds the span that most outruns the best rate so far; that converges in a few passes (Dinkelbach's
     * method), where trying every span would be quadratic.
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

    /** Joins the timelines of several threads. Between a thread's marks, it assumes the most posted and the least completed. */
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
