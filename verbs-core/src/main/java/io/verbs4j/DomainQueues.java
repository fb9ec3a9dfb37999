package io.verbs4j;

import io.verbs4j.internal.runtime.DeferredUnmapper;
import io.verbs4j.internal.runtime.InFlightCounter;
import io.verbs4j.internal.runtime.QueueLock;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The work queues of one protection domain. It keeps a region, window or address handle from being destroyed while one
 * of them can still use it. Everything but {@link #epoch} is called under the device's lock.
 */
final class DomainQueues {
    /** Changes whenever something that requests name starts to close, so that a batch posted again need not check. */
    private volatile long epoch;

    private final Set<WorkQueue> queues = new LinkedHashSet<>();
    private final DeferredUnmapper unmapper = new DeferredUnmapper();

    long epoch() {
        return epoch;
    }

    /** Called after a region, window or address handle is marked closed. On return no post can still be using it. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // written under the device's lock
    void awaitPostsInProgress() {
        epoch++;
        QueueLock.awaitHolders(queues);
    }

    /** Unmaps a closed region now, or once the receives that name it are polled. */
    void retire(MemoryRegion region, Mapping mapping) {
        List<InFlightCounter> counters = new ArrayList<>();
        for (WorkQueue queue : queues) {
            if (queue.forget(region)) {
                counters.add(queue.inFlight);
            }
        }
        unmapper.retire(mapping.discardPages(), mapping.unmap(), counters);
    }

    void remember(WorkQueue queue) {
        queues.add(queue);
    }

    /** For a queue that is destroyed, once no poll can be copying its data. */
    void forget(WorkQueue queue) {
        queues.remove(queue);
        queue.inFlight.abandon();
        unmapper.unmapSettled();
    }

    /** Unmaps the closed regions whose receives have been polled since. */
    void unmapSettled() {
        unmapper.unmapSettled();
    }
}
