package io.verbs4j.nio;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/** Gives a stream the rules of a connected socket channel: blocking, interrupts, half-close and closing from another thread. */
final class RdmaSocket {
    final Stream stream;
    private final SocketChannel channel;
    private final ReentrantLock readLock = new ReentrantLock();
    private final ReentrantLock writeLock = new ReentrantLock();
    private final BooleanSupplier isReadable = this::isReadable;
    private final BooleanSupplier isWritable = this::isWritable;
    volatile boolean inputShut;
    volatile boolean outputShut;

    RdmaSocket(SocketChannel channel, Stream stream) {
        this.channel = channel;
        this.stream = stream;
    }

    boolean isReadable() {
        return inputShut || !channel.isOpen() || stream.bytes.isReadable();
    }

    boolean isWritable() {
        return outputShut || !channel.isOpen() || stream.bytes.isWritable();
    }

    int available() {
        stream.poll();
        return inputShut ? 0 : stream.bytes.available();
    }

    long read(ByteBuffer[] targets, int offset, int length, long nanos) throws IOException {
        readLock.lock();
        try {
            boolean blocks = begin();
            if (inputShut) {
                return -1;
            }
            boolean hasRoom = false;
            for (int index = offset; index < offset + length; index++) {
                if (targets[index].isReadOnly()) {
                    throw new IllegalArgumentException("Read-only buffer");
                }
                hasRoom |= targets[index].hasRemaining();
            }
            if (hasRoom && blocks && !await(stream.reader, isReadable, nanos)) {
                throw new SocketTimeoutException("Read timed out");
            }
            long count = inputShut ? -1 : scatter(targets, offset, length);
            if (count <= 0 && !channel.isOpen()) {
                throw new AsynchronousCloseException();
            }
            return count;
        } finally {
            readLock.unlock();
        }
    }

    private long scatter(ByteBuffer[] targets, int offset, int length) throws IOException {
        long total = 0;
        // A reset must wait for the next read if this one has bytes.
        for (int index = offset; index < offset + length && (total == 0 || stream.bytes.available() > 0); index++) {
            int count = targets[index].hasRemaining() ? stream.read(targets[index]) : 0;
            if (count < 0) {
                return -1;
            }
            total += count;
            if (targets[index].hasRemaining()) {
                break;
            }
        }
        return total;
    }

    long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        writeLock.lock();
        try {
            boolean blocks = begin();
            if (outputShut) {
                throw new AsynchronousCloseException(); // So does the JDK.
            }
            Departure.beforeWrite(stream, blocks);
            long total = stream.write(sources, offset, length);
            while (blocks && hasRemaining(sources, offset, length)) {
                await(stream.writer, isWritable, Stream.FOR_EVER);
                if (outputShut) {
                    throw new AsynchronousCloseException();
                }
                total += stream.write(sources, offset, length);
            }
            return total;
        } finally {
            writeLock.unlock();
        }
    }

    private static boolean hasRemaining(ByteBuffer[] buffers, int offset, int length) {
        for (int index = offset + length - 1; index >= offset; index--) {
            if (buffers[index].hasRemaining()) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether the operation blocks. */
    private boolean begin() throws IOException {
        if (!channel.isOpen()) {
            throw new ClosedChannelException();
        }
        boolean blocks = channel.isBlocking();
        if (blocks) {
            Interrupts.closeIfInterrupted(channel);
        }
        return blocks;
    }

    private boolean await(Stream.Waiter waiter, BooleanSupplier condition, long nanos) throws IOException {
        boolean holds = waiter.await(condition, nanos);
        Interrupts.afterBlocking(channel);
        return holds;
    }

    void shutdownInput() {
        inputShut = true;
        stream.signal();
    }

    void shutdownOutput() {
        outputShut = true;
        stream.bytes.shutdownOutput();
        stream.signal();
    }

    /** Call it once the channel counts as closed. */
    void close(int lingerSeconds) {
        stream.signal();
        Thread closer = Departure.close(stream, lingerSeconds == 0);
        if (lingerSeconds > 0 && channel.isBlocking()) {
            try {
                closer.join(Duration.ofSeconds(lingerSeconds));
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
