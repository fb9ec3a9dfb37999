package io.verbs4j.transport;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A message that has arrived. It can be used only in {@link Handler#onMessage}, on the thread of that call; elsewhere its
 * methods throw {@link IllegalStateException}. An endpoint uses one object for all its messages.
 */
public final class Message {
    private final Transport transport;
    private final Ring ring;
    private @Nullable Thread reader;
    private int length;
    private long position;

    /** It is null if the message lies in the ring. */
    private @Nullable Buffer buffer;

    Message(Transport transport, Ring ring) {
        this.transport = transport;
        this.ring = ring;
    }

    void open(long start, int size, @Nullable Buffer whole) {
        position = start;
        length = size;
        buffer = whole;
        reader = Thread.currentThread();
    }

    void close() {
        reader = null;
        buffer = null;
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
        if (buffer == null) {
            ring.copyTo(position + offset, destination, destinationOffset, count);
        } else {
            buffer.memory.copyTo(buffer.offset + offset, destination, destinationOffset, count);
        }
    }

    /** {@return a copy of its bytes} */
    public byte[] toByteArray() {
        byte[] bytes = new byte[length()];
        copyTo(0, MemorySegment.ofArray(bytes), 0, bytes.length);
        return bytes;
    }

    /** {@return its bytes in a buffer, which the caller closes} Only a message of less than 8 KiB is copied for that. */
    public Buffer keep() {
        int size = length();
        if (buffer != null) {
            return buffer.retain();
        }
        Buffer copy = transport.newMessageBuffer(size);
        copyTo(0, Objects.requireNonNull(copy.memory.segment()), copy.offset, size);
        return copy;
    }

    @Override
    public String toString() {
        return "message of " + length + " bytes";
    }
}
