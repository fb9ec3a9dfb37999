package io.verbs4j.transport;

import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/** A message that is being sent. It can be used again once it has ended. After its start, the connection's lock guards it. */
final class OutgoingMessage {
    /** It is never started. A segment that it may not access is confined to its owner's thread. */
    private static final Thread OTHER_THREAD = Thread.ofVirtual().unstarted(() -> {});

    final Request request;

    /** Where the bytes are copied from, or null if the peer reads them from the buffer. */
    @Nullable
    MemorySegment data;

    /** The buffer that the message holds, until a binding takes the hold over. */
    @Nullable
    Buffer buffer;

    @Nullable
    Binding binding;

    /** Where the message starts, in the data if there is any, and else in the buffer. */
    long offset;

    int length;
    int copied;
    boolean stalled;

    /** The stream's position after the record that tells the peer to read. */
    long recordEnd;

    OutgoingMessage(Request request) {
        this.request = request;
    }

    OutgoingMessage of(MemorySegment source, long at, int size) {
        if (!source.scope().isAlive() || !source.isAccessibleBy(Thread.currentThread())) {
            throw new IllegalStateException("The segment is closed, or confined to another thread.");
        }
        return set(source, null, at, size);
    }

    OutgoingMessage of(Buffer source, long at, int size) {
        source.hold(at, size);
        MemorySegment host = source.memory.segment();
        if (size == 0) {
            return set(MemorySegment.NULL, source, 0, 0);
        }
        boolean copies = host != null && (size <= RecordHeader.MAX_BODY || host.isReadOnly());
        return copies ? set(host, source, source.offset + at, size) : set(null, source, at, size);
    }

    private OutgoingMessage set(@Nullable MemorySegment source, @Nullable Buffer held, long at, int size) {
        data = source;
        buffer = held;
        offset = at;
        length = size;
        copied = 0;
        stalled = false;
        return this;
    }

    /** Another thread will copy the rest, so memory that only this thread may read is moved to the heap. */
    void detachFromThread() {
        if (data != null && !data.isAccessibleBy(OTHER_THREAD)) {
            data = MemorySegment.ofArray(data.asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE));
            offset = 0;
        }
    }

    void release() {
        if (buffer != null) {
            buffer.release();
        }
        data = null;
        buffer = null;
        binding = null;
    }
}
