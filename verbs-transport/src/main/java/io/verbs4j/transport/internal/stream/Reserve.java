package io.verbs4j.transport.internal.stream;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.Semaphore;

/** Keeps on the heap what a writer has handed over so that it can exit before this side reads. Its {@link StreamInput} guards it. */
final class Reserve {
    /** This is more than a writer can have accepted and not delivered, of which Netty's registered buffers are up to 4 MiB. */
    private static final int MOST_BYTES = 8 << 20;

    private static final int BLOCK = 16 << 10;

    interface Source {
        int read(MemorySegment target) throws IOException;
    }

    private final Semaphore allowance;
    private final ArrayDeque<ByteBuffer> blocks = new ArrayDeque<>(0);
    private int bytes;

    Reserve(Semaphore allowance) {
        this.allowance = allowance;
    }

    int bytes() {
        return bytes;
    }

    /** Takes some bytes from a source that has any, or returns false if there is no room for them. */
    boolean fill(Source source) throws IOException {
        if ((blocks.isEmpty() || blocks.getLast().limit() == BLOCK) && !addBlock()) {
            return false;
        }
        ByteBuffer last = blocks.getLast();
        int count = source.read(MemorySegment.ofBuffer(last.duplicate().clear()).asSlice(last.limit()));
        last.limit(last.limit() + count);
        bytes += count;
        return true;
    }

    private boolean addBlock() {
        if (bytes >= MOST_BYTES || !allowance.tryAcquire(BLOCK)) {
            return false;
        }
        try {
            return blocks.add(ByteBuffer.allocate(BLOCK).limit(0));
        } catch (OutOfMemoryError noHeap) {
            allowance.release(BLOCK);
            return false;
        }
    }

    /** Returns how many bytes it has moved to the target. */
    int read(MemorySegment target) {
        int total = 0;
        while (bytes > 0 && total < target.byteSize()) {
            ByteBuffer first = blocks.getFirst();
            int count = (int) Math.min(first.remaining(), target.byteSize() - total);
            MemorySegment.copy(MemorySegment.ofBuffer(first), 0, target, total, count);
            total += count;
            bytes -= count;
            if (!first.position(first.position() + count).hasRemaining()) {
                blocks.removeFirst();
                allowance.release(BLOCK);
            }
        }
        return total;
    }

    void drop() {
        allowance.release(blocks.size() * BLOCK);
        blocks.clear();
        bytes = 0;
    }
}
