package io.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http2.DefaultHttp2DataFrame;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersFrame;
import io.netty.handler.codec.http2.Http2DataFrame;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2HeadersFrame;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.codec.http2.Http2StreamFrame;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.Wait;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What Netty's own tests leave out, on real devices. */
@Rdma.Required
@SuppressWarnings("FutureReturnValueIgnored")
class ChannelsTest {
    @RegisterExtension
    static final Network NETWORK = new Network();

    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final List<Channel> channels = new ArrayList<>();

    private static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    private static ChannelInitializer<Channel> with(Consumer<Channel> steps) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                steps.accept(channel);
            }
        };
    }

    private Channel connect(Consumer<Channel> server, Consumer<Channel> client) throws InterruptedException {
        channels.add(NETWORK.newServerInstance()
                .childHandler(with(server))
                .bind(ANY_PORT)
                .sync()
                .channel());
        channels.add(NETWORK.newClientInstance()
                .option(ChannelOption.ALLOCATOR, NETWORK.allocators().getFirst())
                .handler(with(client))
                .connect(channels.getLast().localAddress())
                .sync()
                .channel());
        return channels.getLast();
    }

    @AfterEach
    void close() {
        channels.forEach(channel -> channel.close().syncUninterruptibly());
    }

    /** Gathers a stream's bytes until its end. */
    private static final class Collector extends SimpleChannelInboundHandler<ByteBuf> {
        final CompletableFuture<byte[]> all = new CompletableFuture<>();
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf buffer) {
            bytes.writeBytes(ByteBufUtil.getBytes(buffer));
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof ChannelInputShutdownEvent) {
                all.complete(bytes.toByteArray());
            }
        }
    }

    @Test
    void writerWaitsForAReaderAndEachDirectionEndsOnItsOwn() throws Exception {
        byte[] request = bytes(12 << 20);
        Collector atServer = new Collector();
        Collector atClient = new Collector();
        CompletableFuture<Channel> accepted = new CompletableFuture<>();
        SocketChannel client = (SocketChannel) connect(
                server -> {
                    ((SocketChannel) server).config().setAllowHalfClosure(true).setAutoRead(false);
                    accepted.complete(server.pipeline().addLast(atServer).channel());
                },
                channel -> ((SocketChannel) channel.pipeline().addLast(atClient).channel())
                        .config()
                        .setAllowHalfClosure(true));
        long requestsBefore = NETWORK.clientTransport().statistics().requests();
        ChannelFuture write =
                client.writeAndFlush(client.alloc().directBuffer(request.length).writeBytes(request));

        assertThat(write.await(500)).isFalse();
        assertThat(client.isWritable()).isFalse();
        accepted.get().config().setAutoRead(true);
        write.sync();
        // Netty completes a write before it counts the bytes as gone, so only its own thread sees both at once.
        assertThat(client.eventLoop().submit(client::isWritable).get()).isTrue();

        client.shutdownOutput().sync();
        assertThat(Arrays.mismatch(atServer.all.get(), request)).isEqualTo(-1);
        // A send counts once the writer hears that the reader has it, which may be later.
        LongSupplier sends = () -> NETWORK.clientTransport().statistics().requests() - requestsBefore;
        Wait.until(() -> sends.getAsLong() >= 48, Duration.ofSeconds(10));
        assertThat(sends.getAsLong())
                .as("Messages of 256 KiB, which are not copied")
                .isEqualTo(48);
        accepted.get().writeAndFlush(Unpooled.wrappedBuffer(bytes(9))).addListener(ChannelFutureListener.CLOSE);
        assertThat(atClient.all.get()).isEqualTo(bytes(9));
    }

    @Test
    void connectTimesOutOrIsCancelled() throws IOException {
        // It listens on the RDMA port of port 9092.
        InetSocketAddress server = new InetSocketAddress(InetAddress.getLoopbackAddress(), 9092);
        try (ServerSocket _ = new ServerSocket(61_020, 2, server.getAddress())) {
            Bootstrap client = NETWORK.newClientInstance().handler(with(_ -> {}));
            ChannelFuture cancelled = client.clone().connect(server);
            ChannelFuture late =
                    client.option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 200).connect(server);

            assertThat(late.awaitUninterruptibly().cause()).isInstanceOf(ConnectTimeoutException.class);
            assertThat(cancelled.cancel(false)).isTrue();
            assertThat(cancelled.channel().closeFuture().awaitUninterruptibly(1, TimeUnit.MINUTES))
                    .isTrue();
        }
    }

    @Test
    @Tag("slow")
    void http2StreamsRunInsideTls() throws Exception {
        X509Bundle identity = new CertificateBuilder()
                .subject("CN=localhost")
                .setIsCertificateAuthority(true)
                .buildSelfSigned();
        SslContext serverTls =
                SslContextBuilder.forServer(identity.toKeyManagerFactory()).build();
        SslContext clientTls = SslContextBuilder.forClient()
                .trustManager(identity.getCertificate())
                .build();
        Channel client = connect(
                server -> server.pipeline()
                        .addLast(
                                patient(serverTls.newHandler(server.alloc())),
                                Http2FrameCodecBuilder.forServer().build(),
                                new Http2MultiplexHandler(
                                        with(stream -> stream.pipeline().addLast(new Http2Echo())))),
                channel -> channel.pipeline()
                        .addLast(
                                patient(clientTls.newHandler(channel.alloc(), "localhost", 443)),
                                Http2FrameCodecBuilder.forClient().build(),
                                new Http2MultiplexHandler(with(_ -> {}))));
        client.pipeline().get(SslHandler.class).handshakeFuture().sync();
        Map<Integer, CompletableFuture<byte[]>> answers = new HashMap<>();
        for (int size : new int[] {1, 70_000, 300_000}) {
            Http2Body body = new Http2Body();
            answers.put(size, body.all);
            Channel stream =
                    new Http2StreamChannelBootstrap(client).handler(body).open().get();
            stream.write(new DefaultHttp2HeadersFrame(
                    new DefaultHttp2Headers().method("POST").scheme("https").path("/")));
            stream.writeAndFlush(new DefaultHttp2DataFrame(Unpooled.wrappedBuffer(bytes(size)), true));
        }

        answers.forEach((size, answer) ->
                assertThat(Arrays.mismatch(answer.join(), bytes(size))).isEqualTo(-1));
    }

    /** Under emulation a handshake takes longer than Netty allows. */
    private static SslHandler patient(SslHandler handler) {
        handler.setHandshakeTimeout(2, TimeUnit.MINUTES);
        return handler;
    }

    private static final class Http2Echo extends SimpleChannelInboundHandler<Http2StreamFrame> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, Http2StreamFrame frame) {
            if (frame instanceof Http2DataFrame data) {
                context.writeAndFlush(new DefaultHttp2DataFrame(data.content().retain(), data.isEndStream()));
            } else if (frame instanceof Http2HeadersFrame) {
                context.writeAndFlush(new DefaultHttp2HeadersFrame(new DefaultHttp2Headers().status("200")));
            }
        }
    }

    private static final class Http2Body extends SimpleChannelInboundHandler<Http2DataFrame> {
        final CompletableFuture<byte[]> all = new CompletableFuture<>();
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        @Override
        protected void channelRead0(ChannelHandlerContext context, Http2DataFrame data) {
            bytes.writeBytes(ByteBufUtil.getBytes(data.content()));
            if (data.isEndStream()) {
                all.complete(bytes.toByteArray());
            }
        }
    }
}
