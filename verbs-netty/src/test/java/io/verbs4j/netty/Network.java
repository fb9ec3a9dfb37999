package io.verbs4j.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.verbs4j.testing.Leaks;
import io.verbs4j.testing.Rdma;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A server's and a client's transport, each with an event loop group. Register it as a static extension. */
final class Network implements BootstrapComboFactory<ServerBootstrap, Bootstrap>, BeforeAllCallback, AfterAllCallback {

    private final List<Transport> transports = new ArrayList<>();
    private final List<EventLoopGroup> groups = new ArrayList<>();
    private RdmaByteBufAllocator registered;
    private Leaks leaks;
    private int users;

    @Override
    public void beforeAll(ExtensionContext context) {
        if (users++ > 0) {
            return;
        }
        Logger.getLogger("").setLevel(Level.WARNING); // Netty's tests log each of their steps.
        leaks = new Leaks();
        for (Supplier<String> device : List.<Supplier<String>>of(Rdma::device, Rdma::peerDevice)) {
            // The server's event loops drive their transport, and the client's transport polls itself.
            TransportOptions options = TransportOptions.defaults()
                    .peerTimeout(Duration.ofMinutes(1))
                    .engines(transports.size());
            transports.add(Transport.rdma(options.devices(List.of(device.get()))));
            groups.add(new MultiThreadIoEventLoopGroup(2, RdmaIoHandler.newFactory(transports.getLast())));
        }
        registered = new RdmaByteBufAllocator(transports.getLast(), 64 << 20);
    }

    /** It is registered with the client's transport. */
    List<ByteBufAllocator> allocators() {
        return List.of(registered);
    }

    Transport clientTransport() {
        return transports.getLast();
    }

    @Override
    public ServerBootstrap newServerInstance() {
        return new ServerBootstrap().group(groups.getFirst()).channel(RdmaServerSocketChannel.class);
    }

    @Override
    public Bootstrap newClientInstance() {
        return new Bootstrap().group(groups.getLast()).channel(RdmaSocketChannel.class);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (--users == 0) {
            groups.forEach(
                    group -> group.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly());
            transports.forEach(Transport::close);
            registered.close();
            leaks.close();
        }
    }
}
