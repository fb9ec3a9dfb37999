package io.verbs4j.transport.internal.nic;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Memory that every port of a provider can reach. After the close, copying throws {@link IllegalStateException}. */
public interface Memory extends AutoCloseable {
    /** A segment of all the memory, which stops working when the action runs. Until then it keeps the memory mapped. */
    record View(MemorySegment segment, Runnable close) {}

    /** Returns the segment for the transport's own use, or null for a GPU's memory. */
    @Nullable
    MemorySegment segment();

    /** Returns a segment for a user, of host memory only. */
    View lend();

    default boolean isReadOnly() {
        MemorySegment host = segment();
        return host != null && host.isReadOnly();
    }

    default void copyFrom(long offset, MemorySegment source, long sourceOffset, long length) {
        MemorySegment.copy(source, sourceOffset, Objects.requireNonNull(segment()), offset, length);
    }

    default void copyTo(long offset, MemorySegment destination, long destinationOffset, long length) {
        MemorySegment.copy(Objects.requireNonNull(segment()), offset, destination, destinationOffset, length);
    }

    default void zero(long offset, long length) {
        Objects.requireNonNull(segment()).asSlice(offset, length).fill((byte) 0);
    }

    @Override
    void close();
}
