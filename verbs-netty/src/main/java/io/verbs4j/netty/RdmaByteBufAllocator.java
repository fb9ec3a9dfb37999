package io.verbs4j.netty;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledDirectByteBuf;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.netty.util.internal.CleanableDirectBuffer;
import io.verbs4j.VerbsException;
import io.verbs4j.transport.Buffer;
import io.verbs4j.transport.BufferPool;
import io.verbs4j.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Allocates direct {@code ByteBuf}s in a transport's registered memory. An {@link RdmaSocketChannel} sends those of 16 KiB and more
 * without copying them. Set it as {@code ChannelOption.ALLOCATOR}. It keeps released memory for later buffers of the same size,
 * rounded up to a power of two. Thread-safe.
 */
public final class RdmaByteBufAllocator extends AbstractByteBufAllocator implements AutoCloseable {
    private static final int SMALLEST_SHIFT = 8;
    private static final int CHUNK_SHIFT = 20;

    /** Where some bytes lie in registered memory. */
    record Location(Buffer chunk, long offset) {}

    private final Transport transport;
    private long maxBytes;
    private final NavigableMap<Long, Buffer> chunksByAddress = new TreeMap<>();
    private final List<ArrayDeque<MemorySegment>> free =
            Stream.generate(ArrayDeque<MemorySegment>::new).limit(Integer.SIZE).toList();
    private long registeredBytes;
    private long inUse;
    private boolean closed;

    /**
     * Creates an allocator that registers memory as it is needed.
     *
     * @param transport the transport of the channels
     * @param maxBytes the most that it registers; beyond that, or beyond the locked-memory limit, buffers are ordinary direct memory
     */
    public RdmaByteBufAllocator(Transport transport, long maxBytes) {
        super(true);
        this.transport = transport;
        this.maxBytes = maxBytes;
    }

    @Override
    protected ByteBuf newHeapBuffer(int capacity, int maxCapacity) {
        return new UnpooledHeapByteBuf(this, capacity, maxCapacity);
    }

    @Override
    protected ByteBuf newDirectBuffer(int capacity, int maxCapacity) {
        Piece first = take(capacity);
        return toLeakAwareBuffer(
                first == null
                        ? new UnpooledDirectByteBuf(this, capacity, maxCapacity)
                        : new RegisteredByteBuf(this, first, maxCapacity));
    }

    @Override
    public boolean isDirectBufferPooled() {
        return true;
    }

    /** Returns null if no registered memory is left. */
    private synchronized @Nullable Piece take(int capacity) {
        int shift = Math.max(SMALLEST_SHIFT, Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(1, capacity) - 1));
        long chunkBytes = 1L << Math.max(shift, CHUNK_SHIFT);
        if (!closed && free.get(shift).isEmpty() && registeredBytes + chunkBytes <= maxBytes) {
            try (BufferPool pool = transport.newPool(chunkBytes, 1)) {
                Buffer chunk = pool.take(Duration.ZERO);
                chunksByAddress.put(chunk.segment().address(), chunk);
                registeredBytes += chunkBytes;
                for (long at = 0; at < chunkBytes; at += 1L << shift) {
                    free.get(shift).add(chunk.segment().asSlice(at, 1L << shift));
                }
            } catch (VerbsException | IllegalStateException lockedMemoryOrTransportGone) {
                maxBytes = registeredBytes;
            } catch (InterruptedException impossible) {
                throw new AssertionError("A new pool never waits.", impossible);
            }
        }
        MemorySegment memory = closed ? null : free.get(shift).poll();
        inUse += memory == null ? 0 : 1;
        return memory == null
                ? null
                : new Piece(this, memory, shift, memory.asSlice(0, capacity).asByteBuffer());
    }

    private synchronized void giveBack(Piece piece) {
        free.get(piece.shift).push(piece.memory);
        inUse--;
        freeIfDone();
    }

    /** Returns where the buffer's readable bytes lie, or null if not in one piece of memory that this transport has registered. */
    synchronized @Nullable Location locate(ByteBuf buffer, Transport user) {
        if (!user.equals(transport) || !buffer.isDirect() || buffer.nioBufferCount() != 1) {
            return null;
        }
        long address = MemorySegment.ofBuffer(buffer.nioBuffer()).address();
        Map.Entry<Long, Buffer> chunk = chunksByAddress.floorEntry(address);
        return chunk == null || address - chunk.getKey() >= chunk.getValue().length()
                ? null
                : new Location(chunk.getValue(), address - chunk.getKey());
    }

    /** Registers no more memory, and frees what it has once every buffer in it has been released. */
    @Override
    public synchronized void close() {
        closed = true;
        freeIfDone();
    }

    private void freeIfDone() {
        if (closed && inUse == 0) {
            chunksByAddress.values().forEach(Buffer::close);
            chunksByAddress.clear();
        }
    }

    private record Piece(RdmaByteBufAllocator allocator, MemorySegment memory, int shift, ByteBuffer buffer)
            implements CleanableDirectBuffer {
        @Override
        public void clean() {
            allocator.giveBack(this);
        }
    }

    /** Netty frees the memory that it asks for when the buffer is resized, but not the memory that the buffer starts with. */
    private static final class RegisteredByteBuf extends UnpooledDirectByteBuf {
        private final Piece first;

        RegisteredByteBuf(RdmaByteBufAllocator allocator, Piece first, int maxCapacity) {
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
            Piece piece = ((RdmaByteBufAllocator) alloc()).take(capacity);
            return piece == null ? super.allocateDirectBuffer(capacity) : piece;
        }
    }
}
