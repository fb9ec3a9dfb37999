package io.verbs4j;

import io.verbs4j.internal.NativeFunction;
import java.util.LinkedHashSet;
import java.util.Set;

/** A group of memory regions and the queue pairs that may use them. Thread-safe. */
public final class ProtectionDomain implements AutoCloseable {
    final Device device;
    final long handle;
    final Lifetime lifetime;

    /** Changes whenever a region starts to close, so that a batch posted again need not check each of its own. */
    private volatile long regionEpoch;

    private final Set<RcQueuePair> queuePairs = new LinkedHashSet<>();
    private final RetiredMappings retired = new RetiredMappings();

    ProtectionDomain(Device device) {
        this.device = device;
        handle = Failures.check(
                NativeFunction.ALLOC_PD.call(device.context),
                "The device, or this container's rdma cgroup, allows no more protection domains: close some.");
        lifetime = new Lifetime(Lifetime.Kind.PROTECTION_DOMAIN, device.lifetime, this::destroy);
    }

    /**
     * Allocates zeroed, page-aligned memory outside the heap, pins it and registers it with the device.
     *
     * @param length the size in bytes, at least 1
     * @param access what is allowed beyond local reads and writes
     * @return the region, which stays valid until it or this domain is closed, reachable or not
     * @throws VerbsException if the memory cannot be pinned; the message gives the limits in force
     */
    public MemoryRegion allocate(long length, Access... access) {
        if (length < 1) {
            throw new IllegalArgumentException("A memory region's length must be at least 1, not " + length + ".");
        }
        int flags = Access.flags(access);
        return lifetime.get(() -> {
            retired.unmapSettled();
            Mapping mapping = Mapping.anonymous(length);
            try {
                return new MemoryRegion(this, mapping, flags);
            } catch (RuntimeException failure) {
                mapping.unmap();
                throw failure;
            }
        });
    }

    /**
     * Creates a reliable connected queue pair.
     *
     * @param options its port, completion queue and limits
     * @return the queue pair, not yet connected
     */
    public RcQueuePair createRcQueuePair(QpOptions options) {
        return lifetime.get(() -> {
            RcQueuePair queuePair = new RcQueuePair(this, options);
            queuePairs.add(queuePair);
            return queuePair;
        });
    }

    /** Closes the domain's queue pairs, then its memory regions, then the domain. */
    @Override
    public void close() {
        lifetime.close();
    }

    long regionEpoch() {
        return regionEpoch;
    }

    /** Called after a region is marked closed. On return no post can still be using it. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // written under the device's lock
    void awaitPostsInProgress() {
        regionEpoch++;
        for (RcQueuePair queuePair : queuePairs) {
            queuePair.sends.awaitVacant();
        }
    }

    void retire(Mapping mapping) {
        retired.retire(mapping, queuePairs);
    }

    void forget(RcQueuePair queuePair) {
        queuePairs.remove(queuePair);
        retired.unmapSettled();
    }

    private void destroy() {
        Failures.check(NativeFunction.DEALLOC_PD.call(handle), Failures.SEE_KERNEL_LOG);
    }
}
