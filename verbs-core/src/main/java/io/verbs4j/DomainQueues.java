package io.verbs4j;

import io.verbs4j.internal.runtime.DeferredUnmapper;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What the work queues of one protection domain have in common. */
final class DomainQueues {
    final DeferredUnmapper unmapper = new DeferredUnmapper();

    /** Datagram queues are few and their address handles many, so no handle keeps a list of its users. */
    final Set<WorkQueue> datagramQueues = ConcurrentHashMap.newKeySet();

    final Set<SharedReceiveProgress> sharedQueues = ConcurrentHashMap.newKeySet();

    /** Changes whenever something that requests name starts to close, so that a batch posted again need not check. */
    private volatile long epoch;

    /** Unmaps the addresses of closed regions whose receives can bring no more data. */
    void unmapSettled() {
        if (unmapper.hasWaiting()) {
            sharedQueues.forEach(SharedReceiveProgress::advance);
            unmapper.unmapSettled();
        }
    }

    long epoch() {
        return epoch;
    }

    /** Called after a region or an address handle is marked closed. */
    synchronized void advanceEpoch() {
        epoch++;
    }
}
