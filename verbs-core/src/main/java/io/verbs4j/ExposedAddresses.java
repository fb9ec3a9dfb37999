package io.verbs4j;

import java.util.Map;
import java.util.TreeMap;

/**
 * The addresses under which one protection domain has let peers reach memory. A peer may still hold a key for them,
 * which mlx5 gives to a later region, so no later region of that domain may answer to the same addresses.
 */
final class ExposedAddresses {
    /** Beyond this many, the two closest ranges become one. That can only make an unused address count as used. */
    private static final int MOST_RANGES = 256;

    /** The end of each range by its start. No two overlap. */
    private final TreeMap<Long, Long> ranges = new TreeMap<>();

    /** Records a range, and returns whether no part of it was recorded before. */
    synchronized boolean claim(long address, long length) {
        long start = address;
        long end = address + length;
        boolean unused = true;
        for (Map.Entry<Long, Long> other = ranges.lowerEntry(end);
                other != null && other.getValue() > start;
                other = ranges.lowerEntry(end)) {
            unused = false;
            start = Math.min(start, other.getKey());
            end = Math.max(end, other.getValue());
            ranges.remove(other.getKey());
        }
        ranges.put(start, end);
        if (ranges.size() > MOST_RANGES) {
            joinClosest();
        }
        return unused;
    }

    private void joinClosest() {
        long smallestGap = Long.MAX_VALUE;
        long first = 0;
        long second = 0;
        Map.Entry<Long, Long> before = null;
        for (Map.Entry<Long, Long> range : ranges.entrySet()) {
            if (before != null && range.getKey() - before.getValue() < smallestGap) {
                smallestGap = range.getKey() - before.getValue();
                first = before.getKey();
                second = range.getKey();
            }
            before = range;
        }
        ranges.put(first, ranges.remove(second));
    }
}
