package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a stream's bytes on the heap while they cannot go into its chunks, although few are on their way. That happens when pinned memory is short, after very short writes,
 * and behind a message that the peer is to read. Programs count on TCP to take some bytes at once, and would else deadlock or close too early. Its
 * outbox's lock guards it.
 */
final class Spill {
    /** A stream takes so many bytes before its writer has to wait, which is about what a new TCP connection does. */
    private static final int ALWAYS_TAKEN = 256 << 10;

    /** Short writes share a block of this size. */
    private static final int SMALLEST_BLOCK = 4 << 10;

    private final RecordWriter writer;
    private final Semaphore allowance;
    private int bytes;

    Spill(RecordWriter writer, Semaphore allowance) {
        this.writer = writer;
        this.allowance = allowance;
    }

    /** Returns an empty block for up to so many bytes, or null. A stream whose chunks hold enough gets none, so a bulk stream is copied once. */
    @Nullable
    Send newBlock(long wanted) {
        long room = ALWAYS_TAKEN - writer.fewestBytesHeld() - bytes;
        int size = (int) Math.max(SMALLEST_BLOCK, Math.min(wanted, room));
        if (room <= 0 || !allowance.tryAcquire(size)) {
            return null;
        }
        try {
            Send block = Send.marker(RecordHeader.MESSAGE);
            block.spilled = MemorySegment.ofArray(new byte[size]);
            bytes += size;
            return block;
        } catch (OutOfMemoryError noHeap) {
            allowance.release(size);
            return null;
        }
    }

    /** Adds what fits to a send if that is a block, and returns how many bytes that was. */
    static int append(@Nullable Send send, MemorySegment source, long offset) {
        if (send == null || send.spilled == null) {
            return 0;
        }
        int count = (int) Math.min(source.byteSize() - offset, send.spilled.byteSize() - send.length);
        MemorySegment.copy(source, offset, send.spilled, send.length, count);
        send.length += count;
        return count;
    }

    /** Moves a block's bytes into the chunks, and returns whether that was the rest of them. */
    boolean drain(Send block, MemorySegment memory) {
        for (int count = 1; count > 0 && block.copied < block.length; block.copied += count) {
            count = writer.writeSome(memory.asSlice(0, block.length), block.copied);
        }
        return block.copied == block.length;
    }

    /** Call it for every send that ends. */
    void forget(Send send) {
        if (send.spilled != null) {
            bytes -= (int) send.spilled.byteSize();
            allowance.release((int) send.spilled.byteSize());
        }
    }
}
