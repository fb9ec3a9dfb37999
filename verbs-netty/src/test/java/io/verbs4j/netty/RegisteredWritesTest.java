package io.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.verbs4j.nio.RdmaSelectorProvider;
import io.verbs4j.testing.Wait;
import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Listener;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RegisteredWritesTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void registeredAndCopiedWritesArriveInOrderInReadsOfAnySize(int engines) throws Exception {
        Random random = new Random(engines);
        byte[] all = new byte[16 << 20];
        random.nextBytes(all);
        try (Transport transport =
                        Transport.inProcess(TransportOptions.defaults().engines(engines));
                RdmaByteBufAllocator allocator = new RdmaByteBufAllocator(transport, 128 << 20);
                ServerSocketChannel listener = new RdmaSelectorProvider(transport).openServerSocketChannel()) {
            EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory(transport));
            Channel writer = new Bootstrap()
                    .group(group)
                    .channel(RdmaSocketChannel.class)
                    .handler(new ChannelInboundHandlerAdapter())
                    .connect(listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                            .getLocalAddress())
                    .sync()
                    .channel();
            ChannelFuture last = null;
            for (int at = 0, length; at < all.length; at += length) {
                length = Math.min(all.length - at, random.nextInt(1 << random.nextInt(22)));
                ByteBuf buffer = random.nextInt(4) > 0
                        ? allocator.directBuffer(length).writeBytes(all, at, length)
                        : Unpooled.wrappedBuffer(all, at, length);
                last = random.nextBoolean() || at + length == all.length
                        ? writer.writeAndFlush(buffer)
                        : writer.write(buffer);
            }
            ChannelFuture written = last.addListener(ChannelFutureListener.CLOSE);
            ByteBuffer received = ByteBuffer.allocate(all.length + 1);
            try (SocketChannel reader = listener.accept()) {
                while (reader.read(received) >= 0) {
                    received.limit(Math.min(received.capacity(), received.position() + (1 << random.nextInt(21))));
                }
            }

            written.sync();
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
            assertThat(received.flip().mismatch(ByteBuffer.wrap(all))).isEqualTo(-1);
            assertThat(transport.statistics().requests())
                    .as("Copying takes a message for each 8 KiB")
                    .isLessThan(all.length / 8192 / 2);
            // An engine thread releases the last buffers when it hears that the reader has them.
            Wait.until(() -> allocator.bytesInUse() <= 0, Duration.ofSeconds(10));
            assertThat(allocator.bytesInUse()).isZero();
        }
    }

    interface Conversation {
        void run(Channel writer, SocketChannel reader, RdmaByteBufAllocator allocator) throws Exception;
    }

    private static void converse(Conversation conversation) throws Exception {
        try (Transport transport =
                        Transport.inProcess(TransportOptions.defaults().engines(0));
                RdmaByteBufAllocator allocator = new RdmaByteBufAllocator(transport, 32 << 20);
                ServerSocketChannel listener = new RdmaSelectorProvider(transport).openServerSocketChannel()) {
            EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory(transport));
            Channel writer = new Bootstrap()
                    .group(group)
                    .channel(RdmaSocketChannel.class)
                    .handler(new ChannelInboundHandlerAdapter())
                    .connect(listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                            .getLocalAddress())
                    .sync()
                    .channel();
            try (SocketChannel reader = listener.accept()) {
                conversation.run(writer, reader, allocator);
            } finally {
                group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
            }
        }
    }

    private static byte[] random(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    @Test
    void aCloseMayFollowTheFlushAtOnce() throws Exception {
        byte[] all = random(120_300);
        converse((writer, reader, allocator) -> {
            Optional<ChannelFuture> last = writer.eventLoop()
                    .submit(() -> {
                        ChannelFuture written = null;
                        int at = 0;
                        for (int length : new int[] {100, 20_000, 100, 100_000, 100}) {
                            written = writer.writeAndFlush(
                                    allocator.directBuffer(length).writeBytes(all, at, length));
                            at += length;
                        }
                        var _ = writer.close();
                        return Optional.of(written);
                    })
                    .get();

            assertThat(last.orElseThrow().await().cause()).isNull();
            assertThat(reader.socket().getInputStream().readAllBytes()).isEqualTo(all);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"retained", "slice", "unreleasable", "composite"})
    void aBufferThatItsOwnerKeepsMayChangeOnceItsWriteHasSucceeded(String how) throws Exception {
        byte[] all = random(40_000);
        converse((writer, reader, allocator) -> {
            ByteBuf kept = allocator.directBuffer(all.length).writeBytes(all);
            writer.writeAndFlush(
                            switch (how) {
                                case "retained" -> kept.retainedDuplicate();
                                case "slice" -> kept.retainedSlice();
                                case "unreleasable" -> Unpooled.unreleasableBuffer(kept.duplicate());
                                default -> allocator.compositeDirectBuffer().addComponent(true, kept.retain());
                            })
                    .addListener(_ -> kept.setZero(0, all.length).release())
                    .addListener(ChannelFutureListener.CLOSE);

            assertThat(reader.socket().getInputStream().readAllBytes()).isEqualTo(all);
        });
    }

    @Test
    void aSelectionRunsNoCallbackOfTheTransport() throws Exception {
        try (Transport transport =
                Transport.inProcess(TransportOptions.defaults().engines(0))) {
            EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory(transport));
            Channel server = new ServerBootstrap()
                    .group(group)
                    .channel(RdmaServerSocketChannel.class)
                    .childHandler(new ChannelInboundHandlerAdapter())
                    .bind(InetAddress.getLoopbackAddress(), 0)
                    .sync()
                    .channel();
            new Bootstrap()
                    .group(group)
                    .channel(RdmaSocketChannel.class)
                    .handler(new ChannelInboundHandlerAdapter())
                    .connect(server.localAddress())
                    .sync();
            BlockingQueue<Boolean> onTheLoop = new LinkedBlockingQueue<>();
            Listener listener = transport.listen(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                    (_, _) -> onTheLoop.add(server.eventLoop().inEventLoop()));
            Endpoint endpoint = transport
                    .connect(listener.address(), (_, _) -> {}, Duration.ofSeconds(30))
                    .get();

            for (int round = 0; round < 50; round++) {
                server.eventLoop().execute(() -> {
                    var _ = endpoint.send(new byte[8]);
                });
                assertThat(onTheLoop.take()).isFalse();
            }
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }
}
