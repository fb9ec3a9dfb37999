package io.verbs4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Sends a channel's flushed writes as messages, one at a time. Small writes are gathered into one message, and count as written
 * once they are copied, as with a socket. A large one in registered memory is read by the peer from where it is. Only the event
 * loop uses this.
 */
final class OutboundWriter {
    /** The transport sends a message of this size as one record. */
    private static final int GATHERED_BYTES = 8000;

    private static final int LEAST_UNCOPIED_BYTES = 16 << 10;
    private static final int MOST_UNCOPIED_BYTES = 256 << 10;

    private final RdmaSocketChannel channel;
    private final ChannelHandle handle;
    private final Endpoint endpoint;
    private final Transport transport;
    private final Runnable flushAgain;
    private final ByteBuffer gathered;
    private boolean waiting;
    private @Nullable Throwable failure;

    OutboundWriter(RdmaSocketChannel channel, Endpoint endpoint, Transport transport, Runnable flushAgain) {
        if (endpoint.maxMessageSize() == 0) {
            throw new IllegalArgumentException(
                    "The peer takes no bytes in a message. Raise maxMessageSize in its options.");
        }
        this.channel = channel;
        handle = channel.handle;
        this.endpoint = endpoint;
        this.transport = transport;
        this.flushAgain = flushAgain;
        gathered = ByteBuffer.allocate(Math.min(GATHERED_BYTES, endpoint.maxMessageSize()));
    }

    /** Returns whether a message is on its way, after which the writer flushes again by itself. */
    boolean isWaiting() {
        return waiting;
    }

    void write(ChannelOutboundBuffer outbound) throws Exception {
        if (failure != null) {
            throw ReceiveQueue.reset(failure);
        }
        for (int turns = channel.config().getWriteSpinCount(); !waiting && !outbound.isEmpty(); turns--) {
            if (turns == 0) {
                handle.execute(flushAgain); // Other channels of the loop get their turn first.
                return;
            }
            switch (outbound.current()) {
                case FileRegion region -> writeFile(outbound, region);
                case ByteBuf buffer when sendUncopied(outbound, buffer) -> {}
                default -> writeGathered(outbound);
            }
        }
    }

    private void writeGathered(ChannelOutboundBuffer outbound) throws Exception {
        gathered.clear();
        outbound.forEachFlushedMessage(message -> {
            if (!(message instanceof ByteBuf buffer)) {
                return false;
            }
            int count = Math.min(buffer.readableBytes(), gathered.remaining());
            buffer.getBytes(buffer.readerIndex(), gathered.array(), gathered.position(), count);
            return gathered.position(gathered.position() + count).hasRemaining();
        });
        sendGathered();
        outbound.removeBytes(gathered.position());
    }

    private void writeFile(ChannelOutboundBuffer outbound, FileRegion region) throws IOException {
        gathered.clear();
        if (region.transferred() < region.count()) {
            region.transferTo(new GatheringTarget(), region.transferred());
        }
        sendGathered();
        outbound.progress(gathered.position());
        if (region.transferred() >= region.count()) {
            outbound.remove();
        }
    }

    /** An empty message would end the stream. */
    private void sendGathered() throws IOException {
        if (gathered.position() > 0) {
            CompletableFuture<Void> send =
                    endpoint.send(MemorySegment.ofArray(gathered.array()).asSlice(0, gathered.position()));
            if (send.state() == CompletableFuture.State.FAILED && !isOrderlyClose(send.exceptionNow())) {
                throw ReceiveQueue.reset(send.exceptionNow());
            }
            // As on TCP, the first write after the peer's close succeeds, so its last bytes are read before a write
            // fails.
            if (send.state() != CompletableFuture.State.SUCCESS) {
                await(send, () -> {});
            }
        }
    }

    private boolean isOrderlyClose(Throwable cause) {
        return cause instanceof TransportException ended
                && ended.reason() == TransportException.Reason.PEER_CLOSED
                && !channel.received.wasReset();
    }

    /** Returns false if the buffer is small, or not registered. */
    private boolean sendUncopied(ChannelOutboundBuffer outbound, ByteBuf buffer) {
        int count = Math.min(buffer.readableBytes(), Math.min(MOST_UNCOPIED_BYTES, endpoint.maxMessageSize()));
        RdmaByteBufAllocator.Location location =
                count >= LEAST_UNCOPIED_BYTES && buffer.alloc() instanceof RdmaByteBufAllocator allocator
                        ? allocator.locate(buffer, transport)
                        : null;
        if (location == null) {
            return false;
        }
        CompletableFuture<Void> reading = endpoint.send(location.chunk(), location.offset(), count);
        // The NIC may read the memory even after the channel has closed and released its writes.
        buffer.retain();
        CompletableFuture<Void> send = reading.whenComplete((_, _) -> buffer.release());
        await(send, () -> {
            if (failure == null && outbound.equals(channel.unsafe().outboundBuffer())) {
                outbound.removeBytes(count);
            }
        });
        return true;
    }

    private void await(CompletableFuture<Void> send, Runnable then) {
        waiting = true;
        CompletableFuture<?> _ = send.whenComplete((_, cause) -> handle.execute(() -> {
            failure = cause instanceof CompletionException ? cause.getCause() : cause;
            // The promises' listeners may write and flush, which has to wait until these bytes are removed.
            then.run();
            waiting = false;
            flushAgain.run();
        }));
    }

    /** Takes a file's bytes until the message is full. */
    private final class GatheringTarget implements WritableByteChannel {
        @Override
        public int write(ByteBuffer source) {
            int count = Math.min(source.remaining(), gathered.remaining());
            gathered.put(source.slice(source.position(), count));
            source.position(source.position() + count);
            return count;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }
}
