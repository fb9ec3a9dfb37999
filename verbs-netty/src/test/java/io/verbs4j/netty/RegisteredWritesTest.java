package io.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.verbs4j.nio.RdmaSelectorProvider;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Random;
import java.util.concurrent.TimeUnit;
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
            assertThat(allocator.bytesInUse()).isZero();
        }
    }
}
