package io.verbs4j;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Memory outside the heap that can be {@linkplain ProtectionDomain#register(HostMemory, Access...) registered} with any
 * number of devices and domains. It outlives their regions, so it also keeps its contents when a NIC is reset. Only
 * closing frees it. Thread-safe.
 */
public final class HostMemory implements AutoCloseable {
    private final SharedMapping memory;
    private final SegmentView view;
    private final Set<Object> registrations = ConcurrentHashMap.newKeySet();
    private boolean closed;

    private HostMemory(Mapping mapping) {
        memory = new SharedMapping(mapping);
        view = SegmentView.of(mapping, false);
    }

    /**
     * Allocates zeroed, page-aligned memory, which is pinned only while it is registered.
     *
     * @param length the size in bytes, at least 1
     * @return the memory, which the caller closes
     */
    public static HostMemory allocate(long length) {
        Failures.requireNativeAccess();
        return new HostMemory(Mapping.anonymous(RegionFactory.positive(length), false));
    }

    /**
     * Allocates as {@link #allocate} does, but from the system's reserved huge pages.
     *
     * @param length the size in bytes, at least 1; whole pages are taken
     * @return the memory, which the caller closes
     * @throws VerbsException if too few huge pages are free
     */
    public static HostMemory allocateHugePages(long length) {
        Failures.requireNativeAccess();
        return new HostMemory(Mapping.hugePages(RegionFactory.positive(length)));
    }

    /** {@return the memory, for any thread; once it is closed, access throws IllegalStateException} */
    public MemorySegment segment() {
        return view.segment();
    }

    /** {@return the size in bytes} */
    public long length() {
        return memory.mapping.length();
    }

    /** {@return a lease, which the caller closes} Until then this memory refuses to close, as it does while it is registered. */
    public MemoryLease lease() {
        SharedMapping lent = new SharedMapping(lend());
        MemoryLease lease = new MemoryLease(lent, view.another());
        lent.removeUser();
        return lease;
    }

    /** Keeps the memory from being closed until the mapping is given up, and its addresses until that is unmapped. */
    synchronized Mapping lend() {
        if (closed) {
            throw new IllegalStateException("The host memory is closed.");
        }
        Object loan = new Object();
        registrations.add(loan);
        Runnable releaseAddresses = memory.holdAddresses();
        return new Mapping(memory.mapping.address(), length(), () -> registrations.remove(loan), () -> {
            registrations.remove(loan);
            releaseAddresses.run();
        });
    }

    /**
     * Frees the memory.
     *
     * @throws IllegalStateException if it is still registered or leased, or a native call or an I/O operation is using
     *     {@link #segment()}; it then stays open
     */
    @Override
    public synchronized void close() {
        if (!registrations.isEmpty()) {
            throw new IllegalStateException("The host memory is still registered as " + registrations.size()
                    + " region(s), buffer(s) or lease(s): close those first.");
        }
        if (!closed) {
            view.close();
            closed = true;
            memory.removeUser();
        }
    }

    @Override
    public synchronized String toString() {
        return "host memory of " + length() + " bytes" + (closed ? " (closed)" : "");
    }
}
