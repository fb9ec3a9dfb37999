package io.verbs4j.transport.internal.engine;

import static io.verbs4j.transport.internal.wire.RecordHeader.BYTES;
import static io.verbs4j.transport.internal.wire.RecordHeader.LAYOUT;
import static io.verbs4j.transport.internal.wire.RecordHeader.padded;

import io.verbs4j.transport.internal.memory.ChunkQueue;
import io.verbs4j.transport.internal.wire.RecordHeader;
import java.lang.foreign.MemorySegment;

/**
 * Writes records into the outgoing stream. A reserved record counts only once all of it is written, so a copy that throws leaves
 * nothing behind. Its outbox's lock guards it.
 */
final class RecordWriter {
    final ChunkQueue chunks;

    private int sequence;

    /** The position after the last byte of a message. */
    private long endOfMessages;

    // The sequence at a position that has been released, and at a later one that takes its place once it has been
    // released too.
    private int sequenceBeforeHead;
    private int sequenceAtMark;
    private long mark;

    RecordWriter(ChunkQueue chunks) {
        this.chunks = chunks;
    }

    /** Frees what lies before the position. */
    void release(long position) {
        chunks.release(position);
        if (chunks.head() >= mark) {
            sequenceBeforeHead = sequenceAtMark;
            sequenceAtMark = sequence;
            mark = chunks.tail();
        }
    }

    /** Returns how many of the user's bytes the chunks hold at least. Headers and padding take most of the room of very short writes. */
    long fewestBytesHeld() {
        return Math.max(0, chunks.tail() - chunks.head() - (sequence - sequenceBeforeHead) * (2L * BYTES - 1));
    }

    long endOfMessages() {
        return endOfMessages;
    }

    /** Makes room for a short record, and zeroes its padding, which would else show the peer another endpoint's bytes. */
    boolean reserve(int length) {
        if (!chunks.makeRoom(BYTES + padded(length))) {
            return false;
        }
        segment().set(LAYOUT, tailOffset() + padded(length), 0);
        return true;
    }

    MemorySegment segment() {
        return chunks.last().segment;
    }

    /** Returns where the reserved record's body goes in the segment. */
    long bodyOffset() {
        return tailOffset() + BYTES;
    }

    private long tailOffset() {
        return chunks.last().offsetOf(chunks.tail());
    }

    /** Adds the reserved record. */
    void commit(int kind, int length) {
        writeHeader(kind, length, BYTES + padded(length));
    }

    private void writeHeader(int kind, int length, int bytes) {
        segment().set(LAYOUT, tailOffset(), RecordHeader.of(kind, sequence++, length));
        chunks.add(bytes);
        if (kind == RecordHeader.MESSAGE || kind == RecordHeader.PULL) {
            endOfMessages = chunks.tail();
        }
    }

    boolean write(int kind, MemorySegment source, long offset, int length) {
        if (!reserve(length)) {
            return false;
        }
        MemorySegment.copy(source, offset, segment(), bodyOffset(), length);
        commit(kind, length);
        return true;
    }

    /** Returns whether {@link #writeSome} would get anywhere. */
    boolean hasRoomForBytes() {
        return chunks.makeRoom(2 * BYTES);
    }

    /** Writes as many of the bytes as one short message and the last chunk hold, and returns how many. */
    int writeSome(MemorySegment source, long offset) {
        if (!hasRoomForBytes()) {
            return 0;
        }
        int length =
                (int) Math.min(source.byteSize() - offset, Math.min(RecordHeader.MAX_SHORT, chunks.room() - BYTES));
        return write(RecordHeader.MESSAGE, source, offset, length) ? length : 0;
    }

    /** Returns whether {@link #append} would get anywhere. */
    boolean hasRoomFor(Send send) {
        return chunks.makeRoom(goesInParts(send) ? BYTES : BYTES + padded(send.length));
    }

    private boolean goesInParts(Send send) {
        return send.length > RecordHeader.MAX_SHORT || !chunks.fitsOwnChunk(BYTES + padded(send.length));
    }

    /** Copies as much of the message as there is room for, and returns whether that was the rest of it. */
    boolean append(Send send) {
        if (!goesInParts(send)) {
            boolean fits = reserve(send.length);
            if (fits) {
                send.copyTo(segment(), bodyOffset(), send.length);
                commit(send.kind, send.length);
            }
            return fits;
        }
        while (send.copied < send.length && chunks.makeRoom(BYTES)) {
            if (send.hasHeader) {
                appendPart(send);
            } else {
                writeHeader(send.kind, send.length, BYTES);
                send.hasHeader = true;
            }
        }
        return send.copied == send.length;
    }

    private void appendPart(Send send) {
        int count = Math.min(chunks.room(), send.length - send.copied);
        segment().set(LAYOUT, tailOffset() + padded(count) - BYTES, 0);
        send.copyTo(segment(), tailOffset(), count);
        chunks.add(padded(count));
        endOfMessages = chunks.tail();
    }
}
