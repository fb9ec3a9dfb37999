package io.verbs4j;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The segment that users get for some memory, and that stops working when its owner closes. Closing a shared arena has
 * to visit every thread of the JVM, so there is one only if the segment was asked for.
 */
final class SegmentView {
    private final long address;
    private final long length;
    private final boolean readOnly;
    private final boolean borrowed;
    private @Nullable Arena arena;
    private boolean closed;

    /** A segment is immutable, so a thread that reads this without the monitor sees all of it or null. */
    private @Nullable MemorySegment segment;

    private SegmentView(long address, long length, boolean readOnly, @Nullable MemorySegment callers) {
        this.address = address;
        this.length = length;
        this.readOnly = readOnly;
        borrowed = callers != null;
        segment = callers;
    }

    static SegmentView of(Mapping mapping, boolean readOnly) {
        return new SegmentView(mapping.address(), mapping.length(), readOnly, null);
    }

    /** The caller's own segment, which closing leaves alone. */
    static SegmentView borrowed(MemorySegment segment) {
        return new SegmentView(segment.address(), segment.byteSize(), segment.isReadOnly(), segment);
    }

    /** Returns a view of the same memory that closes apart from this one. */
    SegmentView another() {
        return new SegmentView(address, length, readOnly, borrowed ? segment : null);
    }

    MemorySegment segment() {
        MemorySegment known = segment;
        return known == null ? create() : known;
    }

    @SuppressWarnings("MustBeClosedChecker") // close() closes the arena
    private synchronized MemorySegment create() {
        if (segment == null) {
            Arena created = Arena.ofShared();
            MemorySegment whole = MemorySegment.ofAddress(address).reinterpret(length, created, null);
            if (closed) {
                created.close();
            } else {
                arena = created;
            }
            segment = readOnly ? whole.asReadOnly() : whole;
        }
        return segment;
    }

    /** Throws {@link IllegalStateException}, and stays open, if a native call or an I/O operation is using the segment. */
    synchronized void close() {
        if (arena != null) {
            arena.close();
            arena = null;
        }
        closed = true;
    }
}
