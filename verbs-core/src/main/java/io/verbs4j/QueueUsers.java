package io.verbs4j;

import io.verbs4j.internal.runtime.DeferredUnmapper;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The work queues on which the provider itself has followed a pointer to one region or window: for inline data, a
 * receive or a binding. Only those must be waited for when it closes. The NIC checks every other use against a key.
 */
final class QueueUsers {
    private final Set<WorkQueue> queues = new HashSet<>();
    private boolean closing;

    /** The caller holds the queue's lock. Returns false if the region or window is closing. */
    synchronized boolean add(WorkQueue queue) {
        if (!closing) {
            queues.add(queue);
        }
        return !closing;
    }

    synchronized void remove(WorkQueue queue) {
        queues.remove(queue);
    }

    /** On return no such post is in progress, and none can start. Returns the receives that may still be outstanding. */
    List<DeferredUnmapper.Claim> exclude() {
        List<WorkQueue> users;
        synchronized (this) {
            closing = true;
            users = List.copyOf(queues);
            queues.clear();
        }
        List<DeferredUnmapper.Claim> claims = new ArrayList<>();
        for (WorkQueue queue : users) {
            queue.forget(this);
            DeferredUnmapper.Claim claim = new DeferredUnmapper.Claim(queue.inFlight, queue.inFlight.posted());
            if (!claim.isSettled()) {
                claims.add(claim);
            }
        }
        return claims;
    }

    /** For a close that failed. */
    synchronized void readmit() {
        closing = false;
    }
}
