package io.verbs4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.verbs4j.nio.internal.OverRdma;
import io.verbs4j.transport.Endpoint;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Lets the peer read a channel's buffers from where they lie, if that is registered memory. Only the event loop uses it. */
final class RegisteredWrites {
    private static final int MESSAGE_BYTES = 256 << 10;

    /** So many messages are on their way together, which is far fewer than would make a send wait. */
    private static final int MESSAGES_AT_ONCE = 64;

    private record Source(ByteBuf buffer, Endpoint endpoint, RegisteredChunks.Location start) {}

    private final RdmaSocketChannel channel;
    private final OverRdma socket;
    private boolean busy;
    private @Nullable Throwable failure;

    RegisteredWrites(RdmaSocketChannel channel, OverRdma socket) {
        this.channel = channel;
        this.socket = socket;
    }

    /** Returns whether the first flushed bytes are on their way. */
    boolean isBusy() throws IOException {
        if (failure != null) {
            throw new IOException("Broken pipe", failure);
        }
        return busy;
    }

    private @Nullable Source sourceOf(@Nullable Object message) {
        if (message instanceof ByteBuf buffer
                && buffer.readableBytes() >= RdmaByteBufAllocator.SMALLEST_REGISTERED
                && buffer.alloc() instanceof RdmaByteBufAllocator allocator) {
            Endpoint endpoint = socket.endpointOn(allocator.chunks.transport);
            RegisteredChunks.Location start = allocator.locate(buffer);
            return endpoint == null || start == null ? null : new Source(buffer, endpoint, start);
        }
        return null;
    }

    /** It looks only at the first few, so that a long queue costs no more than a short one. */
    boolean findsAnyIn(ChannelOutboundBuffer outbound) throws Exception {
        if (outbound.totalPendingWriteBytes() < RdmaByteBufAllocator.SMALLEST_REGISTERED) {
            return false;
        }
        int[] seen = {0};
        boolean[] found = {false};
        outbound.forEachFlushedMessage(message -> {
            found[0] = sourceOf(message) != null;
            return !found[0] && ++seen[0] < MESSAGES_AT_ONCE;
        });
        return found[0];
    }

    /** Sends the registered buffers at the front, and returns whether there were any. */
    boolean start(ChannelOutboundBuffer outbound) throws Exception {
        if (sourceOf(outbound.current()) == null) {
            return false;
        }
        List<CompletableFuture<Void>> sends = new ArrayList<>();
        long[] bytes = {0};
        outbound.forEachFlushedMessage(message -> {
            Source source = sourceOf(message);
            bytes[0] += source == null ? 0 : send(source, sends);
            return source != null && sends.size() < MESSAGES_AT_ONCE;
        });
        busy = true;
        var _ = CompletableFuture.allOf(sends.toArray(CompletableFuture<?>[]::new))
                .whenCompleteAsync((_, thrown) -> finish(bytes[0], thrown), channel.eventLoop());
        return true;
    }

    /** Each send holds the buffer, which Netty releases if the channel closes meanwhile. */
    private static int send(Source source, List<CompletableFuture<Void>> sends) {
        int sent = 0;
        while (sent < source.buffer.readableBytes() && sends.size() < MESSAGES_AT_ONCE) {
            int length = Math.min(
                    source.buffer.readableBytes() - sent, Math.min(MESSAGE_BYTES, source.endpoint.maxMessageSize()));
            CompletableFuture<Void> send =
                    source.endpoint.send(source.start.chunk(), source.start.offset() + sent, length);
            ByteBuf held = source.buffer.retain();
            sends.add(send.whenComplete((_, _) -> held.release()));
            sent += length;
        }
        return sent;
    }

    private void finish(long bytes, @Nullable Throwable thrown) {
        ChannelOutboundBuffer outbound = channel.unsafe().outboundBuffer();
        if (outbound != null && thrown == null) {
            outbound.removeBytes(bytes);
        }
        // The listeners of those writes may flush, which must not send the bytes that were still to be removed.
        busy = false;
        failure = thrown;
        channel.resumeWriting();
    }
}
