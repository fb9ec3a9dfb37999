package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message that could not be copied at once. It can be used again once it has ended. Its outbox's lock guards it. */
public final class Send extends Operation {
    /** It is never started. A segment that it may not access is confined to its owner's thread. */
    private static final Thread OTHER_THREAD = Thread.ofVirtual().unstarted(() -> {});

    int kind = RecordHeader.MESSAGE;
    int length;
    int copied;
    boolean hasHeader;
    boolean stalled;

    /** Whether only the thread that started it can read its bytes. */
    boolean confined;

    /** How much of the host's allowance its copy on the heap takes. */
    int snapshotBytes;

    /** The block that it holds, if it is from a buffer. */
    @Nullable
    Block block;

    /** Where it starts in the block's memory. */
    long blockOffset;

    /** The windows through which the peer reads it. */
    @Nullable
    Binding binding;

    /** The heap that holds its bytes, if it is a block of a {@link Spill}. */
    @Nullable
    MemorySegment spilled;

    private MemorySegment[] pieces = {MemorySegment.NULL};
    private int piece;
    private long offset;
    private volatile boolean hasTurn;

    public Send of(MemorySegment source, long at, int size) {
        confined = isConfined(source);
        pieces[0] = source;
        return reset(RecordHeader.MESSAGE, at, size);
    }

    public Send of(List<MemorySegment> sources, int size) {
        confined = sources.stream().filter(Send::isConfined).count() > 0;
        pieces = sources.isEmpty() ? pieces : sources.toArray(MemorySegment[]::new);
        return reset(RecordHeader.MESSAGE, 0, size);
    }

    /** It takes a hold on the block over. The peer reads what the CPU cannot copy, or what is long and can have a window. */
    public Send of(Block source, long at, int size) {
        boolean onHost = source.memory.isHostMemory();
        boolean copies = size == 0 || (onHost && (size <= RecordHeader.MAX_SHORT || source.memory.isReadOnly()));
        block = source;
        blockOffset = source.offset + at;
        confined = false;
        pieces[0] = onHost ? source.memory.segment() : MemorySegment.NULL;
        return reset(copies ? RecordHeader.MESSAGE : RecordHeader.PULL, blockOffset, size);
    }

    /** Returns a record without a body. */
    static Send marker(int kind) {
        return new Send().reset(kind, 0, 0);
    }

    /** Returns whether only the calling thread can use a segment. It throws if not even that can. */
    public static boolean isConfined(MemorySegment source) {
        if (!source.scope().isAlive() || !source.isAccessibleBy(Thread.currentThread())) {
            throw new IllegalStateException("The segment is closed, or confined to another thread.");
        }
        return !source.isAccessibleBy(OTHER_THREAD);
    }

    private Send reset(int recordKind, long at, int size) {
        kind = recordKind;
        length = size;
        copied = 0;
        hasHeader = false;
        stalled = false;
        piece = 0;
        offset = at;
        return this;
    }

    boolean isMessage() {
        return kind == RecordHeader.MESSAGE || kind == RecordHeader.PULL;
    }

    /** Copies its next bytes. */
    void copyTo(MemorySegment destination, long at, int count) {
        for (int done = 0; done < count; ) {
            int bytes = (int) Math.min(count - done, pieces[piece].byteSize() - offset);
            MemorySegment.copy(pieces[piece], offset, destination, at + done, bytes);
            done += bytes;
            offset += bytes;
            if (done < count) {
                piece++;
                offset = 0;
            }
        }
        copied += count;
    }

    /** Moves the bytes that have not been copied into the array, where any thread can read them. */
    void moveTo(byte[] snapshot) {
        MemorySegment heap = MemorySegment.ofArray(snapshot);
        copyTo(heap, 0, snapshot.length);
        copied -= snapshot.length;
        piece = 0;
        offset = 0;
        pieces[0] = heap;
        snapshotBytes = snapshot.length;
        confined = false;
    }

    /** Tells the thread that has to copy a confined message whether there is room for it. */
    void setTurn(boolean turn) {
        hasTurn = turn;
        if (turn) {
            wakeWaiter();
        }
    }

    @Override
    public boolean getAsBoolean() {
        return isDone() || hasTurn;
    }

    /** Lets go of its memory. */
    void release() {
        if (block != null) {
            block.release();
        }
        block = null;
        binding = null;
        hasTurn = false;
        snapshotBytes = 0;
        Arrays.fill(pieces, MemorySegment.NULL);
    }
}
