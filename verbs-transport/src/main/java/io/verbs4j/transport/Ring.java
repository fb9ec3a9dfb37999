package io.verbs4j.transport;

import io.verbs4j.transport.internal.wire.FlowControl;
import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** The memory of one of a connection's streams. A position counts the stream's bytes, and wraps around here. */
final class Ring {
    final SlotCache.Slot slot;

    private final MemorySegment bytes;

    Ring(SlotCache cache) {
        slot = cache.take(FlowControl.RING_BYTES);
        bytes = Objects.requireNonNull(slot.memory().segment()).asSlice(slot.offset(), FlowControl.RING_BYTES);
        // The peer can make us read any of it, and gets the padding of our records.
        bytes.fill((byte) 0);
    }

    static int indexOf(long position) {
        return (int) position & (FlowControl.RING_BYTES - 1);
    }

    long header(long position) {
        return bytes.get(RecordHeader.LAYOUT, indexOf(position));
    }

    void setHeader(long position, long header) {
        bytes.set(RecordHeader.LAYOUT, indexOf(position), header);
    }

    void copyFrom(long position, MemorySegment source, long offset, int length) {
        int first = Math.min(length, FlowControl.RING_BYTES - indexOf(position));
        MemorySegment.copy(source, offset, bytes, indexOf(position), first);
        if (first < length) {
            MemorySegment.copy(source, offset + first, bytes, 0, length - first);
        }
    }

    void copyTo(long position, MemorySegment destination, long offset, int length) {
        int first = Math.min(length, FlowControl.RING_BYTES - indexOf(position));
        MemorySegment.copy(bytes, indexOf(position), destination, offset, first);
        if (first < length) {
            MemorySegment.copy(bytes, 0, destination, offset + first, length - first);
        }
    }
}
