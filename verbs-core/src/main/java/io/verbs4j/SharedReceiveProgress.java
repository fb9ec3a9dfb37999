package io.verbs4j;

import io.verbs4j.internal.runtime.InFlightCounter;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Finds out which receives of a shared queue no poll can copy data for any more, at no cost to posting or polling.
 *
 * <p>The device takes the receives in the order of posting, but their completions are spread over several queues, and
 * some are never polled. So one look counts how many the device has taken at least. A later look, when their
 * completions have long been written, moves every completion into its queue's backlog, which makes the provider copy
 * the data.
 */
final class SharedReceiveProgress {
    /** A NIC writes a small message's completion within microseconds of taking its receive. */
    private static final long LOOK_EVERY_NANOS = Duration.ofMillis(100).toNanos();

    private final WorkQueue receives;

    /** Where each queue pair's receives complete, by the counter of those that were polled. */
    private final Map<InFlightCounter, CompletionQueue> queuePairs = new ConcurrentHashMap<>();

    private final AtomicBoolean looking = new AtomicBoolean();

    // Guarded by this object's monitor.
    private long polledByClosedQueuePairs;

    // Guarded by the flag above.
    private long taken;
    private long lookedAt = System.nanoTime() - LOOK_EVERY_NANOS;

    SharedReceiveProgress(WorkQueue receives) {
        this.receives = receives;
    }

    void attach(InFlightCounter polled, CompletionQueue completions) {
        queuePairs.put(polled, completions);
    }

    /** For a queue pair that is destroyed, once no poll can be copying its data. */
    synchronized void detach(InFlightCounter polled) {
        queuePairs.remove(polled);
        polledByClosedQueuePairs += polled.polled();
    }

    /** Takes the next look, if it is time for one. The caller holds no lock of a channel or a queue. */
    void advance() {
        if (!looking.compareAndSet(false, true)) {
            return;
        }
        try {
            if (System.nanoTime() - lookedAt >= LOOK_EVERY_NANOS) {
                settleTaken();
                taken = takenAtLeast();
                lookedAt = System.nanoTime();
            }
        } finally {
            looking.set(false);
        }
    }

    private void settleTaken() {
        if (receives.inFlight.settledUpTo(taken)) {
            return;
        }
        try {
            new HashSet<>(queuePairs.values()).forEach(CompletionQueue::prefetch);
            receives.inFlight.settleUpTo(taken);
        } catch (VerbsException _) {
            // A queue that cannot be polled tells its own poller so. Until it closes, the addresses stay mapped.
        }
    }

    /**
     * Failed and erased completions are not counted, but a queue cannot hold more than its depth. Twice that allows for
     * a provider that rounds the depth up and does not say so.
     */
    private synchronized long takenAtLeast() {
        long polled = polledByClosedQueuePairs
                + queuePairs.keySet().stream()
                        .mapToLong(InFlightCounter::polled)
                        .sum();
        return Math.max(polled, receives.inFlight.posted() - 2L * receives.limits.depth());
    }
}
