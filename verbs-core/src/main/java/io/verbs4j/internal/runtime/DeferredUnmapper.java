package io.verbs4j.internal.runtime;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Memory of closed regions that a provider may still write to. mlx5 delivers a small receive inside its
 * completion and copies it to the buffer's raw address while polling, whether or not that is still registered.
 */
public final class DeferredUnmapper {
    /** A sweep ends after this many entries that must wait on, so that its cost does not grow with their number. */
    private static final int MOST_SKIPPED = 64;

    /** The receives that were posted to one queue before a region closed. */
    public record Claim(InFlightCounter inFlight, long posted) {
        public boolean isSettled() {
            return inFlight.settledUpTo(posted);
        }
    }

    private record Waiting(Runnable unmap, List<Claim> claims) {}

    private final Deque<Waiting> waiting = new ArrayDeque<>();

    /** Has a later sweep run the action, once the claims are settled. */
    public synchronized void defer(Runnable unmap, List<Claim> claims) {
        waiting.addFirst(new Waiting(unmap, new ArrayList<>(claims)));
    }

    public synchronized boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    /** Unmaps what no longer has to wait. Each sweep goes on where the last one ended. */
    public void unmapSettled() {
        takeSettled().forEach(Runnable::run);
    }

    private synchronized List<Runnable> takeSettled() {
        List<Runnable> unmaps = new ArrayList<>();
        for (int left = waiting.size(), skipped = 0; left > 0 && skipped < MOST_SKIPPED; left--) {
            Waiting each = waiting.removeFirst();
            if (settled(each.claims())) {
                unmaps.add(each.unmap());
            } else {
                waiting.addLast(each);
                skipped++;
            }
        }
        return unmaps;
    }

    private static boolean settled(List<Claim> claims) {
        while (!claims.isEmpty() && claims.getLast().isSettled()) {
            claims.removeLast();
        }
        return claims.isEmpty();
    }
}
