package io.verbs4j.bench.transport;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.verbs4j.netty.RdmaByteBufAllocator;
import io.verbs4j.netty.RdmaIoHandler;
import io.verbs4j.netty.RdmaServerSocketChannel;
import io.verbs4j.netty.RdmaSocketChannel;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** One end of a measurement with Netty, on one event loop and with Netty's default options. */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes its channel, and the figure is then 0.
public final class NettyPeer {
    private static final int WRITE_BYTES = 64 << 10;

    private final boolean usesRdma;
    private final EventLoopGroup group;
    private final ByteBufAllocator sources;
    private final InetSocketAddress address;
    private final AtomicLong received = new AtomicLong();

    private NettyPeer(boolean usesRdma, boolean registers, int port) {
        this.usesRdma = usesRdma;
        if (usesRdma && registers) {
            Transport transport = Transport.rdma(TransportOptions.defaults().engines(0));
            group = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory(transport));
            sources = new RdmaByteBufAllocator(transport, 64 << 20);
        } else {
            group = new MultiThreadIoEventLoopGroup(
                    1, usesRdma ? RdmaIoHandler.newFactory() : EpollIoHandler.newFactory());
            sources = UnpooledByteBufAllocator.DEFAULT;
        }
        address = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    /** The arguments are rdma or epoll, the port, and echo, bulk or registered. A client's go on with its channels and the server's process id. */
    public static void main(String[] arguments) throws Exception {
        NettyPeer peer = new NettyPeer(
                arguments[0].equals("rdma"), arguments[2].equals("registered"), Integer.parseInt(arguments[1]));
        boolean echoes = arguments[2].equals("echo");
        if (arguments.length == 3) {
            new ServerBootstrap()
                    .group(peer.group)
                    .channel(peer.usesRdma ? RdmaServerSocketChannel.class : EpollServerSocketChannel.class)
                    .childHandler(echoes ? peer.new Echo(false) : new Source(peer.sources))
                    .bind(peer.address)
                    .sync();
        } else {
            peer.measure(
                    echoes,
                    Integer.parseInt(arguments[3]),
                    ProcessHandle.of(Long.parseLong(arguments[4])).orElseThrow());
        }
    }

    /** Prints the round trips or MiB a second, and for each of them the bytes allocated here and both sides' nanoseconds of CPU time. */
    private void measure(boolean echoes, int channels, ProcessHandle server) throws Exception {
        Bootstrap client = new Bootstrap()
                .group(group)
                .channel(usesRdma ? RdmaSocketChannel.class : EpollSocketChannel.class)
                .handler(echoes ? new Echo(true) : new Sink());
        for (int index = 0; index < channels; index++) {
            client.connect(address).sync();
        }
        int unit = echoes ? Workload.MESSAGE_BYTES : 1 << 20;
        Workload.Step step = () -> {
            Thread.sleep(100);
            return received.get() / unit;
        };
        Workload.measure(step); // Netty takes longer to compile than the transport alone.
        double[] figures = Workload.measure(step);
        long before = received.get();
        long nanos = cpuNanosWith(server);
        Thread.sleep(2000);
        double cpu = (double) (cpuNanosWith(server) - nanos) * unit / (double) (received.get() - before);
        System.out.println("result " + figures[0] + " " + figures[1] + " " + cpu);
        Runtime.getRuntime().halt(0);
    }

    private static long cpuNanosWith(ProcessHandle server) {
        return Stream.of(server, ProcessHandle.current())
                .mapToLong(process ->
                        process.info().totalCpuDuration().orElseThrow().toNanos())
                .sum();
    }

    @ChannelHandler.Sharable
    private final class Echo extends ChannelInboundHandlerAdapter {
        private final boolean begins;

        Echo(boolean begins) {
            this.begins = begins;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            if (begins) {
                context.writeAndFlush(context.alloc().directBuffer().writeZero(Workload.MESSAGE_BYTES));
            }
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            received.setRelease(received.getPlain() + ((ByteBuf) bytes).readableBytes());
            context.writeAndFlush(bytes, context.voidPromise());
        }
    }

    @ChannelHandler.Sharable
    private final class Sink extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            received.setRelease(received.getPlain() + ((ByteBuf) bytes).readableBytes());
            ((ByteBuf) bytes).release();
        }
    }

    /** Each write that ends starts the next, so that some always wait. */
    @ChannelHandler.Sharable
    private static final class Source extends ChannelInboundHandlerAdapter {
        private static final int WRITES_WAITING = 8;

        private final ByteBuf block;

        private final ByteBufAllocator allocator;

        Source(ByteBufAllocator allocator) {
            this.allocator = allocator;
            block = allocator.directBuffer(WRITE_BYTES).writeZero(WRITE_BYTES);
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            for (int index = 0; index < WRITES_WAITING; index++) {
                write(context);
            }
        }

        private void write(ChannelHandlerContext context) {
            // A registered buffer is copied unless its write is its only holder.
            ByteBuf next = allocator instanceof RdmaByteBufAllocator
                    ? allocator.directBuffer(WRITE_BYTES).writerIndex(WRITE_BYTES)
                    : block.retainedDuplicate();
            context.writeAndFlush(next).addListener(written -> {
                if (written.isSuccess()) {
                    context.executor().execute(() -> write(context));
                }
            });
        }
    }
}
