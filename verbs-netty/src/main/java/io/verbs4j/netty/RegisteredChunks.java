package io.verbs4j.netty;

import io.verbs4j.VerbsException;
import io.verbs4j.transport.Buffer;
import io.verbs4j.transport.BufferPool;
import io.verbs4j.transport.Transport;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SequencedSet;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Registered memory, in chunks that are each cut into pieces of one size. An idle chunk gives way to one of another size. Thread-safe. */
final class RegisteredChunks {
    private static final int SMALLEST_CHUNK = 1 << 20;

    /** Asking for memory only to be refused is slow, so it asks so seldom. */
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Where some bytes lie in registered memory. */
    record Location(Buffer chunk, long offset) {}

    record Piece(Chunk chunk, MemorySegment memory) {}

    static final class Chunk {
        private final Buffer buffer;
        private final long address;
        private final long pieceBytes;
        private final ArrayDeque<Piece> free = new ArrayDeque<>();

        private Chunk(Buffer buffer, long pieceBytes) {
            this.buffer = buffer;
            this.pieceBytes = pieceBytes;
            address = buffer.segment().address();
            buffer.segment()
                    .elements(MemoryLayout.sequenceLayout(pieceBytes, ValueLayout.JAVA_BYTE))
                    .forEach(part -> free.add(new Piece(this, part)));
        }

        private boolean isIdle() {
            return free.size() * pieceBytes == buffer.length();
        }
    }

    final Transport transport;
    private final long maxBytes;
    private final NavigableMap<Long, Chunk> byAddress = new TreeMap<>();
    private final Map<Long, SequencedSet<Chunk>> withRoom = new HashMap<>();
    private final SequencedSet<Chunk> idle = new LinkedHashSet<>();
    private long registeredBytes;
    private long idleBytes;
    private long usedBytes;
    private long refusedAt = System.nanoTime() - RETRY_NANOS;
    private boolean closed;

    RegisteredChunks(Transport transport, long maxBytes) {
        this.transport = transport;
        this.maxBytes = maxBytes;
    }

    /** Returns null if no registered memory is left. */
    synchronized @Nullable Piece take(int capacity) {
        long pieceBytes = Long.highestOneBit(2L * capacity - 1);
        SequencedSet<Chunk> chunks = chunksOf(pieceBytes);
        if (closed || (chunks.isEmpty() && !add(pieceBytes))) {
            return null;
        }
        Chunk chunk = chunks.getFirst();
        idleBytes -= idle.remove(chunk) ? chunk.buffer.length() : 0;
        usedBytes += pieceBytes;
        if (chunk.free.size() == 1) {
            chunks.remove(chunk);
        }
        return chunk.free.pop();
    }

    private SequencedSet<Chunk> chunksOf(long pieceBytes) {
        return withRoom.computeIfAbsent(pieceBytes, _ -> new LinkedHashSet<>());
    }

    private boolean add(long pieceBytes) {
        long bytes = Math.max(pieceBytes, SMALLEST_CHUNK);
        if (registeredBytes - idleBytes + bytes > maxBytes || System.nanoTime() - refusedAt < RETRY_NANOS) {
            return false;
        }
        while (registeredBytes + bytes > maxBytes) {
            remove(idle.getFirst());
        }
        try (BufferPool pool = transport.newPool(bytes, 1)) {
            Chunk chunk = new Chunk(pool.take(Duration.ZERO), pieceBytes);
            byAddress.put(chunk.address, chunk);
            chunksOf(pieceBytes).add(chunk);
            registeredBytes += bytes;
            return true;
        } catch (VerbsException | IllegalStateException lockedMemoryOrTransportGone) {
            refusedAt = System.nanoTime();
            List.copyOf(idle).forEach(this::remove); // They may be what fills the locked-memory limit.
            return false;
        } catch (InterruptedException impossible) {
            throw new AssertionError("A new pool never waits.", impossible);
        }
    }

    private void remove(Chunk chunk) {
        idle.remove(chunk);
        chunksOf(chunk.pieceBytes).remove(chunk);
        byAddress.remove(chunk.address);
        registeredBytes -= chunk.buffer.length();
        idleBytes -= chunk.buffer.length();
        chunk.buffer.close();
    }

    synchronized void giveBack(Piece piece) {
        Chunk chunk = piece.chunk;
        chunk.free.push(piece);
        chunksOf(chunk.pieceBytes).add(chunk);
        usedBytes -= chunk.pieceBytes;
        if (chunk.isIdle()) {
            idle.add(chunk);
            idleBytes += chunk.buffer.length();
            if (closed) {
                remove(chunk);
            }
        }
    }

    /** Returns null if the address is in no chunk. */
    synchronized @Nullable Location locate(long address) {
        Map.Entry<Long, Chunk> below = byAddress.floorEntry(address);
        return below == null
                        || address - below.getKey() >= below.getValue().buffer.length()
                ? null
                : new Location(below.getValue().buffer, address - below.getKey());
    }

    synchronized long registeredBytes() {
        return registeredBytes;
    }

    synchronized long usedBytes() {
        return usedBytes;
    }

    synchronized void close() {
        closed = true;
        List.copyOf(idle).forEach(this::remove);
    }
}
