package io.verbs4j.netty;

import io.netty.buffer.ByteBuf;
import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Handler;
import io.verbs4j.transport.Message;
import io.verbs4j.transport.TransportException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that have arrived for a channel, as in a socket's receive buffer. While it is full, the endpoint is paused. An empty
 * message says that the peer has shut its output down, and a disconnect without one is a reset.
 */
final class ReceiveQueue implements Handler {
    private static final int PAUSE_AT_BYTES = 256 << 10;

    /** What the heap needs for each message beyond its bytes, so that tiny ones fill the queue too. */
    private static final int BYTES_PER_MESSAGE = 96;

    private final Runnable onChange;
    private final ArrayDeque<ByteBuffer> messages = new ArrayDeque<>();
    private @Nullable Endpoint paused;
    private long bytes;
    private boolean ended;
    private boolean discarding;
    private @Nullable TransportException failure;

    ReceiveQueue(Runnable onChange) {
        this.onChange = onChange;
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) {
        byte[] data = message.toByteArray();
        synchronized (this) {
            ended |= data.length == 0;
            if (!ended && !discarding) {
                messages.add(ByteBuffer.wrap(data));
                bytes += data.length + BYTES_PER_MESSAGE;
            }
            if (bytes >= PAUSE_AT_BYTES) {
                paused = endpoint;
                endpoint.pause();
            }
        }
        onChange.run();
    }

    @Override
    public void onDisconnected(Endpoint endpoint, TransportException cause) {
        synchronized (this) {
            failure = ended ? null : cause;
            ended = true;
        }
        onChange.run();
    }

    synchronized boolean wasReset() {
        return failure != null;
    }

    /** Returns whether {@link #read} would give bytes, the end or a failure. */
    synchronized boolean isReadable() {
        return !messages.isEmpty() || ended || discarding;
    }

    /** Moves what fits into the buffer, and returns how many bytes that was, or -1 at the end of the stream. */
    synchronized int read(ByteBuf into) throws IOException {
        if (messages.isEmpty() && failure != null && !discarding) {
            throw reset(failure);
        }
        if (messages.isEmpty()) {
            return ended || discarding ? -1 : 0;
        }
        int before = into.writerIndex();
        for (ByteBuffer first = messages.peek(); first != null && into.isWritable(); first = messages.peek()) {
            int count = Math.min(first.remaining(), into.writableBytes());
            into.writeBytes(first.slice(first.position(), count));
            first.position(first.position() + count);
            if (!first.hasRemaining()) {
                bytes -= messages.remove().capacity() + BYTES_PER_MESSAGE;
            }
        }
        resumeIfThereIsRoom();
        return into.writerIndex() - before;
    }

    /** Drops what has come and what will come. */
    synchronized void discard() {
        discarding = true;
        messages.clear();
        bytes = 0;
        resumeIfThereIsRoom();
    }

    private void resumeIfThereIsRoom() {
        if (paused != null && bytes < PAUSE_AT_BYTES / 2) {
            paused.resume();
            paused = null;
        }
    }

    /** Netty's handlers and many applications know a lost connection by these words. */
    static IOException reset(Throwable cause) {
        return new IOException("Connection reset: " + cause.getMessage(), cause);
    }
}
