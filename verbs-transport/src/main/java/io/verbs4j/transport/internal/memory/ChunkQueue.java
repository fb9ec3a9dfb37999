package io.verbs4j.transport.internal.memory;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A queue of bytes in a chain of chunks. It always has one chunk, so it always makes progress, and borrows more from a pool
 * while it is busy and the pool is ample. A position counts all bytes that were ever added. Not thread-safe.
 */
public final class ChunkQueue {
    /** The size of the longest short record, which any borrowed chunk holds. */
    public static final int SHORT_RECORD_BYTES = 8 << 10;

    /** A piece of the queue. The queue's bytes from its start to its end lie in it without a gap. */
    public static final class Chunk {
        public final Slot slot;
        public final MemorySegment segment;

        private long start;
        private long end;
        private @Nullable Chunk next;

        private Chunk(Slot slot) {
            this.slot = slot;
            segment = slot.memory.segment();
        }

        /** Returns where a position lies in the segment. */
        public long offsetOf(long position) {
            return slot.offset + position - start;
        }

        /** Returns the position after its last byte, or a very large one if it is still being filled. */
        public long end() {
            return end;
        }
    }

    private final SlabPool pool;
    private final int borrowedSize;
    private final Chunk own;
    private Chunk first;
    private Chunk last;
    private @Nullable Chunk spare;
    private int window;
    private int borrowed;
    private long head;
    private long tail;

    /** It takes the slot over, and borrows up to the window's size, in chunks that hold its largest packet. */
    public ChunkQueue(SlabPool pool, Slot slot, int window, int largestPacket) {
        this.pool = pool;
        this.window = window;
        borrowedSize = Math.max(SHORT_RECORD_BYTES, largestPacket);
        own = new Chunk(slot);
        first = own;
        last = startAtTail(own);
    }

    /** Changes how much it may borrow. */
    public void setWindow(int bytes) {
        window = bytes;
    }

    public int window() {
        return window;
    }

    public boolean hasBorrowed() {
        return borrowed > 0;
    }

    /** Returns the position before which everything has been released. */
    public long head() {
        return head;
    }

    /** Returns the position of the next byte to add. */
    public long tail() {
        return tail;
    }

    /** Returns the chunk that the next bytes go into. */
    public Chunk last() {
        return last;
    }

    /** Returns how many bytes the last chunk still takes. */
    public int room() {
        return last.slot.size - (int) (tail - last.start);
    }

    /** Returns whether {@link #makeRoom} is sure to succeed for so many bytes once the queue is empty. */
    public boolean fitsOwnChunk(int bytes) {
        return bytes <= own.slot.size;
    }

    /** Tries to make room for so many bytes in one chunk, up to {@link #SHORT_RECORD_BYTES}. */
    public boolean makeRoom(int bytes) {
        if (room() >= bytes) {
            return true;
        }
        if (head == tail && last.slot.size >= bytes) {
            startAtTail(last);
            return true;
        }
        Chunk next = takeSpare(bytes);
        if (next == null) {
            Slot slot = borrowed < window ? pool.takeForQueue(borrowedSize) : null;
            if (slot == null) {
                return false;
            }
            borrowed += slot.size;
            next = new Chunk(slot);
        }
        last.end = tail;
        last.next = next;
        last = startAtTail(next);
        return true;
    }

    /** Only the queue's own chunk can be too small. */
    private @Nullable Chunk takeSpare(int bytes) {
        Chunk top = spare;
        if (top == null || top.slot.size >= bytes) {
            spare = top == null ? null : top.next;
            return top;
        }
        Chunk second = top.next;
        top.next = second == null ? null : second.next;
        return second;
    }

    private Chunk startAtTail(Chunk chunk) {
        chunk.start = tail;
        chunk.end = Long.MAX_VALUE;
        chunk.next = null;
        return chunk;
    }

    /** Counts bytes that the caller has put into the last chunk. */
    public void add(int bytes) {
        tail += bytes;
    }

    /** Returns the chunk of a position that has not been released. */
    public Chunk chunkAt(long position) {
        Chunk chunk = first;
        while (chunk.end <= position && chunk.next != null) {
            chunk = chunk.next;
        }
        return chunk;
    }

    /** Lets the bytes before the position be overwritten. */
    public void release(long position) {
        head = position;
        while (first.end <= position && first.next != null) {
            Chunk done = first;
            first = first.next;
            done.next = spare;
            spare = done;
        }
    }

    /** Gives back the borrowed chunks that hold no bytes. Nobody may be filling the last chunk. */
    public void trim() {
        if (borrowed == 0) {
            return;
        }
        boolean ownIsSpare = false;
        for (Chunk chunk = spare; chunk != null; chunk = chunk.next) {
            ownIsSpare |= chunk == own;
            giveBack(chunk);
        }
        spare = null;
        if (ownIsSpare && head == tail) {
            giveBack(last);
            first = own;
            last = startAtTail(own);
        } else if (ownIsSpare) {
            own.next = null;
            spare = own;
        }
    }

    private void giveBack(Chunk chunk) {
        if (chunk != own) {
            borrowed -= chunk.slot.size;
            chunk.slot.free();
        }
    }

    /** Gives all its memory back. It is not used afterwards. */
    public void free() {
        release(tail);
        trim();
        own.slot.free();
    }
}
