package io.verbs4j;

import java.util.HashMap;
import java.util.Map;

/**
 * Completions that the library has taken from the device ahead of their poller, who gets them first. That saves them
 * from mlx5, which erases a destroyed queue pair's completions. Guarded by the completion queue's lock.
 */
final class CompletionBacklog {
    private static final long[] EMPTY = {};

    /** A request that marks the end of a {@link Flush}, and that no poller may see. */
    private record Marker(QpStatus owner, Runnable onArrival) {}

    private final Map<Long, Marker> markers = new HashMap<>();

    /** A ring of saved completions, which only grows. */
    private long[] ring = EMPTY;

    private int first;
    private int size;

    /** Returns whether polls must pass through here. */
    boolean isActive() {
        return size > 0 || !markers.isEmpty();
    }

    int size() {
        return size;
    }

    void expect(long id, QpStatus owner, Runnable onArrival) {
        markers.put(id, new Marker(owner, onArrival));
    }

    boolean expectsMarkersOf(QpStatus owner) {
        return markers.values().stream().anyMatch(marker -> marker.owner == owner);
    }

    /** For a queue pair that is reset or destroyed, whose markers can no longer come. */
    void forgetMarkersOf(QpStatus owner) {
        markers.values().removeIf(marker -> marker.owner == owner);
    }

    void addAll(Completions taken) {
        while (taken.next()) {
            Marker marker = taken.status() == CompletionStatus.SUCCESS ? null : markers.remove(taken.id());
            if (marker == null) {
                makeRoom();
                taken.save(ring, placeOf(size++));
            } else {
                marker.onArrival.run();
            }
        }
    }

    private void makeRoom() {
        if (size * Completions.SAVED_WORDS == ring.length) {
            long[] larger = new long[Math.max(2 * ring.length, Completions.SAVED_WORDS)];
            System.arraycopy(ring, first, larger, 0, ring.length - first);
            System.arraycopy(ring, 0, larger, ring.length - first, first);
            ring = larger;
            first = 0;
        }
    }

    private int placeOf(int index) {
        return (first + index * Completions.SAVED_WORDS) % ring.length;
    }

    int moveTo(Completions into, boolean withTimestamps) {
        int count = Math.min(size, into.capacity);
        into.reset(count);
        if (withTimestamps) {
            into.startTimestamps();
        }
        for (int index = 0; index < count; index++) {
            into.restore(index, ring, first);
            first = placeOf(1);
        }
        size -= count;
        return count;
    }
}
