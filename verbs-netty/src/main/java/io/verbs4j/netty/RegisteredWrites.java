package io.verbs4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.verbs4j.nio.internal.OverRdma;
import io.verbs4j.transport.Endpoint;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Lets the peer read a channel's buffers from where they lie, if that is registered memory. Such a write succeeds as soon as it is handed over, as
 * one into TCP's buffer does, so a close may follow at once. That is safe only if nobody else holds the buffer. Only the event loop uses this.
 */
final class RegisteredWrites {
    private static final int MESSAGE_BYTES = 256 << 10;

    /** So much may be on its way together. That is as much as Linux buffers, and far fewer messages than would make a send wait. */
    private static final int MOST_BYTES = 4 << 20;

    /** It looks only at the first few writes, so that a long queue costs no more than a short one. */
    private static final int WRITES_EXAMINED = 64;

    private record Source(Endpoint endpoint, RegisteredChunks.Location start) {}

    private final RdmaSocketChannel channel;
    private final OverRdma socket;
    private final AtomicInteger bytes = new AtomicInteger();
    private final AtomicBoolean wantsRoom = new AtomicBoolean();
    private volatile @Nullable Throwable failure;

    /** The buffer of which only a part has been handed over. Those parts hold it too. */
    private @Nullable ByteBuf begun;

    RegisteredWrites(RdmaSocketChannel channel, OverRdma socket) {
        this.channel = channel;
        this.socket = socket;
    }

    /** Returns whether the channel has to wait. It is then resumed later. */
    boolean isFull() throws IOException {
        requireWorking();
        if (bytes.get() < MOST_BYTES) {
            return false;
        }
        wantsRoom.set(true);
        return bytes.get() >= MOST_BYTES; // The last send may have ended just now.
    }

    private void requireWorking() throws IOException {
        if (failure != null) {
            throw new IOException("Broken pipe", failure);
        }
    }

    @SuppressWarnings("ReferenceEquality") // Buffers are equal if their bytes are.
    private @Nullable Source sourceOf(@Nullable Object message) {
        if (message instanceof ByteBuf buffer
                && buffer.readableBytes() >= RdmaByteBufAllocator.SMALLEST_REGISTERED
                && buffer.alloc() instanceof RdmaByteBufAllocator allocator
                && (buffer == begun || RdmaByteBufAllocator.hasOneHolder(buffer))) {
            Endpoint own = socket.endpointOn(allocator.chunks.transport);
            RegisteredChunks.Location start = allocator.locate(buffer);
            return own == null || start == null ? null : new Source(own, start);
        }
        return null;
    }

    boolean findsAnyIn(ChannelOutboundBuffer outbound) throws Exception {
        if (outbound.totalPendingWriteBytes() < RdmaByteBufAllocator.SMALLEST_REGISTERED) {
            return false;
        }
        int[] seen = {0};
        boolean[] found = {false};
        outbound.forEachFlushedMessage(message -> {
            found[0] = sourceOf(message) != null;
            return !found[0] && ++seen[0] < WRITES_EXAMINED;
        });
        return found[0];
    }

    /** Hands over the start of the first write, or returns false if that is for the socket. */
    boolean sendSome(ChannelOutboundBuffer outbound) throws IOException {
        Source source = sourceOf(outbound.current());
        if (source == null) {
            return false;
        }
        ByteBuf buffer = (ByteBuf) outbound.current();
        int length = Math.min(buffer.readableBytes(), Math.min(MESSAGE_BYTES, source.endpoint.maxMessageSize()));
        follow(source.endpoint.send(source.start.chunk(), source.start.offset(), length), length, buffer.retain());
        begun = length < buffer.readableBytes() ? buffer : null;
        requireWorking();
        socket.afterSend();
        outbound.removeBytes(length);
        return true;
    }

    private void follow(CompletableFuture<Void> send, int length, ByteBuf held) {
        bytes.addAndGet(length);
        var _ = send.whenComplete((_, thrown) -> {
            if (thrown != null) {
                failure = thrown;
            }
            held.release();
            bytes.addAndGet(-length);
            if (wantsRoom.getAndSet(false)) {
                channel.eventLoop().execute(channel::resumeWriting);
            }
        });
    }
}
