package io.verbs4j.netty;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetric;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import io.netty.buffer.UnpooledDirectByteBuf;
import io.netty.util.internal.CleanableDirectBuffer;
import io.verbs4j.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Allocates direct {@code ByteBuf}s of 16 KiB and more in a transport's registered memory, which an {@link RdmaSocketChannel} sends
 * without copying. Its other buffers come from Netty's default allocator. Set it as {@code ChannelOption.ALLOCATOR}. Thread-safe.
 */
public final class RdmaByteBufAllocator extends AbstractByteBufAllocator
        implements ByteBufAllocatorMetricProvider, AutoCloseable {
    /** Copying fewer bytes costs less than having the peer read them. */
    static final int SMALLEST_REGISTERED = 16 << 10;

    final RegisteredChunks chunks;
    private final LongAdder fallbacks = new LongAdder();

    /**
     * Creates an allocator that registers memory as it is needed.
     *
     * @param transport the transport of the channels
     * @param maxBytes the most that it registers; while that or the locked-memory limit is used up, buffers are not registered
     */
    public RdmaByteBufAllocator(Transport transport, long maxBytes) {
        super(true);
        chunks = new RegisteredChunks(Objects.requireNonNull(transport, "transport"), maxBytes);
    }

    @Override
    protected ByteBuf newHeapBuffer(int capacity, int maxCapacity) {
        return ByteBufAllocator.DEFAULT.heapBuffer(capacity, maxCapacity);
    }

    @Override
    protected ByteBuf newDirectBuffer(int capacity, int maxCapacity) {
        Memory first = take(capacity);
        return first == null
                ? ByteBufAllocator.DEFAULT.directBuffer(capacity, maxCapacity)
                : toLeakAwareBuffer(new RegisteredByteBuf(this, first, maxCapacity));
    }

    @Override
    public boolean isDirectBufferPooled() {
        return true;
    }

    private @Nullable Memory take(int capacity) {
        if (capacity < SMALLEST_REGISTERED) {
            return null;
        }
        RegisteredChunks.Piece piece = chunks.take(capacity);
        if (piece == null) {
            fallbacks.increment();
            return null;
        }
        return new Memory(chunks, piece, piece.memory().asSlice(0, capacity).asByteBuffer());
    }

    /** Returns whether the buffer's memory is this allocator's kind, and goes back to it at the next release. */
    static boolean hasOneHolder(ByteBuf buffer) {
        ByteBuf root = buffer;
        while (root.unwrap() != null) {
            root = root.unwrap();
        }
        if (!(root instanceof RegisteredByteBuf) || root.refCnt() != 1) {
            return false;
        }
        // An unreleasable wrapper counts nothing, and its maker goes on using the memory.
        boolean counts = buffer.retain().refCnt() > 1;
        buffer.release();
        return counts;
    }

    /** Returns where the buffer's readable bytes lie, or null if not in one piece of registered memory. */
    RegisteredChunks.@Nullable Location locate(ByteBuf buffer) {
        return buffer.isDirect() && buffer.nioBufferCount() == 1
                ? chunks.locate(MemorySegment.ofBuffer(buffer.nioBuffer()).address())
                : null;
    }

    /** {@return its direct memory, which is what it has registered} Netty's default allocator counts the other buffers. */
    @Override
    public ByteBufAllocatorMetric metric() {
        return new ByteBufAllocatorMetric() {
            @Override
            public long usedHeapMemory() {
                return 0;
            }

            @Override
            public long usedDirectMemory() {
                return chunks.registeredBytes();
            }
        };
    }

    /** {@return how much of the registered memory is in buffers that have not been released} */
    public long bytesInUse() {
        return chunks.usedBytes();
    }

    /** {@return how many buffers of 16 KiB and more have found no registered memory so far} */
    public long fallbacks() {
        return fallbacks.sum();
    }

    /** Registers no more memory, and frees what it has as its buffers are released. */
    @Override
    public void close() {
        chunks.close();
    }

    private record Memory(RegisteredChunks chunks, RegisteredChunks.Piece piece, ByteBuffer buffer)
            implements CleanableDirectBuffer {
        @Override
        public void clean() {
            chunks.giveBack(piece);
        }
    }

    /** Netty frees the memory that it asks for when the buffer is resized, but not the memory that the buffer starts with. */
    private static final class RegisteredByteBuf extends UnpooledDirectByteBuf {
        private final Memory first;

        RegisteredByteBuf(RdmaByteBufAllocator allocator, Memory first, int maxCapacity) {
            super(allocator, first.buffer, maxCapacity);
            this.first = first;
            clear();
        }

        @Override
        protected void deallocate() {
            super.deallocate();
            first.clean();
        }

        @Override
        protected CleanableDirectBuffer allocateDirectBuffer(int capacity) {
            Memory memory = ((RdmaByteBufAllocator) alloc()).take(capacity);
            return memory == null ? super.allocateDirectBuffer(capacity) : memory;
        }
    }
}
