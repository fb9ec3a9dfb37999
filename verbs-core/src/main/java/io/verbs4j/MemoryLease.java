package io.verbs4j;

import java.lang.foreign.MemorySegment;

/**
 * Keeps a region's memory, with its contents, until the lease is closed, even if the region or its device closes first.
 * Libraries such as Netty and Arrow reach a buffer by its raw address, so <b>they crash the JVM on memory that has been
 * unmapped</b>. Give them a lease's memory, and close the lease when they release it. Thread-safe.
 */
public final class MemoryLease implements AutoCloseable {
    private final SharedMapping memory;
    private final SegmentView view;
    private boolean closed;

    MemoryLease(SharedMapping memory, SegmentView view) {
        this.memory = memory;
        this.view = view;
        memory.addUser();
    }

    /** {@return all of the region's memory; once the lease is closed, access throws IllegalStateException} */
    public MemorySegment segment() {
        return view.segment();
    }

    /**
     * Ends the lease, and frees the memory if the region and its other leases are closed.
     *
     * @throws IllegalStateException if a native call or an I/O operation is using {@link #segment()}; it then stays open
     */
    @Override
    public synchronized void close() {
        if (!closed) {
            view.close();
            closed = true;
            memory.removeUser();
        }
    }

    @Override
    public synchronized String toString() {
        return "lease of " + memory.mapping.length() + " bytes" + (closed ? " (closed)" : "");
    }
}
