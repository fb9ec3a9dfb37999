package io.verbs4j.netty;

import io.netty.channel.IoHandlerFactory;
import io.netty.channel.nio.NioIoHandler;
import io.verbs4j.nio.RdmaSelectorProvider;
import io.verbs4j.transport.Transport;
import java.nio.channels.spi.SelectorProvider;

/**
 * Makes an event loop group for the RDMA channels. It takes all of Netty's NIO channels too.
 *
 * {@snippet :
 * EventLoopGroup group = new MultiThreadIoEventLoopGroup(RdmaIoHandler.newFactory());
 * new Bootstrap().group(group).channel(RdmaSocketChannel.class).handler(initializer).connect(host, port);
 * }
 */
public final class RdmaIoHandler {
    static final SelectorProvider SHARED = new RdmaSelectorProvider();

    private RdmaIoHandler() {}

    /** {@return what {@code MultiThreadIoEventLoopGroup} takes, on a transport that the JVM shares} Without a device it uses TCP. */
    public static IoHandlerFactory newFactory() {
        return NioIoHandler.newFactory(SHARED);
    }

    /**
     * Returns what {@code MultiThreadIoEventLoopGroup} takes, on a transport of yours.
     *
     * @param transport close it after the group has shut down. With {@code engines(0)} the event loops drive it, which is fastest
     * @return the factory
     */
    public static IoHandlerFactory newFactory(Transport transport) {
        return NioIoHandler.newFactory(new RdmaSelectorProvider(transport));
    }
}
