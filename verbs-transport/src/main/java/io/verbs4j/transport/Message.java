package io.verbs4j.transport;

import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.memory.Overflow;
import io.verbs4j.transport.internal.nic.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A message that has arrived. It can be used only in {@link Handler#onMessage}, on the thread of that call; elsewhere its
 * methods throw {@link IllegalStateException}. An endpoint uses one object for all its messages.
 */
public final class Message {
    private final Member member;
    private @Nullable Thread reader;
    private @Nullable Memory memory;
    private long offset;
    private int length;

    /** It is null if the message has no memory of its own. */
    private @Nullable Block block;

    private @Nullable Arena views;

    Message(Member member) {
        this.member = member;
    }

    void open(Memory where, long start, int size, @Nullable Block own) {
        memory = where;
        offset = start;
        length = size;
        block = own;
        reader = Thread.currentThread();
    }

    void close() {
        reader = null;
        block = null;
        if (views != null) {
            views.close();
            views = null;
        }
    }

    /** {@return its size in bytes} */
    public int length() {
        if (!Thread.currentThread().equals(reader)) {
            throw new IllegalStateException(
                    "A message is valid only in onMessage, on that thread. Call keep or toByteArray there.");
        }
        return length;
    }

    /**
     * Copies some of its bytes, and allocates nothing.
     *
     * @param offset where they start in the message
     * @param destination where they go
     * @param destinationOffset where they start there
     * @param count how many bytes
     */
    public void copyTo(int offset, MemorySegment destination, long destinationOffset, int count) {
        Objects.checkFromIndexSize(offset, count, length());
        Objects.requireNonNull(memory).copyTo(this.offset + offset, destination, destinationOffset, count);
    }

    /** {@return a copy of its bytes} */
    public byte[] toByteArray() {
        byte[] bytes = new byte[length()];
        copyTo(0, MemorySegment.ofArray(bytes), 0, bytes.length);
        return bytes;
    }

    /**
     * {@return its bytes where they lie, without a copy} The segment is read-only and starts at a multiple of 8. It belongs to this
     * thread, and throws {@link IllegalStateException} once {@code onMessage} has returned.
     */
    @SuppressWarnings("MustBeClosedChecker") // The end of the handler's call closes the arena.
    public MemorySegment view() {
        int size = length();
        if (views == null) {
            views = Arena.ofConfined();
        }
        return Objects.requireNonNull(memory).lend(offset, size, views).asReadOnly();
    }

    /**
     * {@return its bytes in a buffer, which the caller closes} A message of more than 8 KiB is usually not copied for that. The
     * buffer is pinned memory of the caller's, as a pool is, and does not count against the transport's memory budget.
     *
     * @throws io.verbs4j.VerbsException if the system pins no more memory
     */
    public Buffer keep() {
        int size = length();
        if (block != null && !Overflow.holds(block) && block.tryHold()) {
            block.keep();
            return new Buffer(member.transport, block);
        }
        Block copy = member.transport.platform.host().messages.takeToKeep(size).toBlock(size);
        copyTo(0, copy.memory.segment(), copy.offset, size);
        return new Buffer(member.transport, copy);
    }

    @Override
    public String toString() {
        return "message of " + length + " bytes";
    }
}
