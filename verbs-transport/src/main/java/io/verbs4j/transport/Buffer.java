package io.verbs4j.transport;

import io.verbs4j.transport.internal.nic.Memory;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory that every rail of its transport can reach. It is counted: {@link #retain} adds a user, and {@link #close}
 * removes one. After the last, every method but {@code close} and {@code length} throws {@link IllegalStateException}. Its
 * memory goes to someone else only once the requests and grants that hold it have ended too. Thread-safe.
 */
public final class Buffer implements AutoCloseable {
    final Transport transport;
    final Memory memory;
    final long offset;

    private final long length;
    private final Runnable recycle;
    private int users = 1;
    private int holds;
    private Memory.@Nullable View view;

    /** The action runs once, possibly under an endpoint's lock, so it must be quick. */
    Buffer(Transport transport, Memory memory, long offset, long length, Runnable recycle) {
        this.transport = transport;
        this.memory = memory;
        this.offset = offset;
        this.length = length;
        this.recycle = recycle;
    }

    /** {@return its size in bytes} */
    public long length() {
        return length;
    }

    /**
     * {@return the memory itself, which stops working at the last {@link #close}} To stop it, the JVM has to visit every thread.
     * So for a buffer that is closed soon, {@link #copyFrom} and {@link #copyTo} cost less.
     *
     * @throws UnsupportedOperationException for a GPU's memory
     */
    public synchronized MemorySegment segment() {
        requireOpen();
        if (memory.segment() == null) {
            throw new UnsupportedOperationException("The CPU cannot address a GPU's memory. Use copyFrom and copyTo.");
        }
        if (view == null) {
            view = memory.lend();
        }
        return view.segment().asSlice(offset, length);
    }

    /**
     * Copies bytes into the buffer.
     *
     * @param at where they go
     * @param source all of these bytes
     */
    public void copyFrom(long at, MemorySegment source) {
        hold(at, source.byteSize());
        try {
            memory.copyFrom(offset + at, source, 0, source.byteSize());
        } finally {
            release();
        }
    }

    /**
     * Copies bytes out of the buffer.
     *
     * @param at where they start
     * @param destination it is filled
     */
    public void copyTo(long at, MemorySegment destination) {
        hold(at, destination.byteSize());
        try {
            memory.copyTo(offset + at, destination, 0, destination.byteSize());
        } finally {
            release();
        }
    }

    /**
     * Adds a user, who closes the buffer too.
     *
     * @return this buffer
     */
    public synchronized Buffer retain() {
        requireOpen();
        users++;
        return this;
    }

    /**
     * Removes a user, if there is any left.
     *
     * @throws IllegalStateException if it is the last, and an I/O operation is using {@link #segment()}; it then stays open
     */
    @Override
    public synchronized void close() {
        if (users == 1 && view != null) {
            view.close().run();
        }
        if (users > 0 && --users == 0 && holds == 0) {
            recycle.run();
        }
    }

    /** Keeps the memory from being recycled, for something that uses this range. */
    synchronized void hold(long at, long size) {
        requireOpen();
        Objects.checkFromIndexSize(at, size, length);
        holds++;
    }

    synchronized void release() {
        if (--holds == 0 && users == 0) {
            recycle.run();
        }
    }

    void requireOf(Transport user) {
        if (!user.equals(transport)) {
            throw new IllegalArgumentException("The buffer belongs to another transport, whose ports differ.");
        }
    }

    private void requireOpen() {
        if (users == 0) {
            throw new IllegalStateException("The buffer has been released. Call retain to keep it for longer.");
        }
        transport.requireMemory();
    }

    @Override
    public synchronized String toString() {
        return "buffer of " + length + " bytes" + (users == 0 ? " (released)" : "");
    }
}
