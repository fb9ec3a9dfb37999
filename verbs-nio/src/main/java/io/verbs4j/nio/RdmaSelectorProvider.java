package io.verbs4j.nio;

import io.verbs4j.transport.Transport;
import io.verbs4j.transport.internal.stream.JdkSockets;
import java.io.IOException;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.nio.channels.Channel;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Pipe;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Opens socket channels that use RDMA where both ends can, and TCP elsewhere. All other channels are the JDK's, and work in the same
 * selectors. To use it for a whole JVM, start that with these flags:
 *
 * {@snippet lang=text :
 * -Djava.nio.channels.spi.SelectorProvider=io.verbs4j.nio.RdmaSelectorProvider
 * --add-exports=java.base/sun.nio.ch=ALL-UNNAMED --enable-native-access=ALL-UNNAMED
 * }
 */
public final class RdmaSelectorProvider extends SelectorProvider {
    private static final String PROPERTY = "java.nio.channels.spi.SelectorProvider";

    final SelectorProvider jdk;
    final Network network;

    /**
     * Creates a provider on the transport that all such providers of this JVM share. That opens when a channel first needs it.
     *
     * @throws IllegalArgumentException if a system property of {@code verbs4j.nio} has a bad value
     */
    public RdmaSelectorProvider() {
        jdk = findJdkProvider();
        network = Network.shared();
    }

    /**
     * Creates a provider on a transport of yours. With {@code engines(0)} the selecting threads drive it, which is fastest.
     *
     * @param transport close it after the channels
     * @throws IllegalArgumentException if a system property of {@code verbs4j.nio} has a bad value
     */
    public RdmaSelectorProvider(Transport transport) {
        jdk = findJdkProvider();
        network = new Network(Objects.requireNonNull(transport, "transport"));
    }

    /** The JDK has no public way to its own provider once another has taken its place. */
    private static SelectorProvider findJdkProvider() {
        if (!RdmaSelectorProvider.class.getName().equals(System.getProperty(PROPERTY))) {
            return JdkSockets.provider();
        }
        try {
            SelectorProvider found = (SelectorProvider) Class.forName("sun.nio.ch.DefaultSelectorProvider")
                    .getMethod("get")
                    .invoke(null);
            JdkSockets.hideBehindOurs(found);
            return found;
        } catch (ReflectiveOperationException hidden) {
            throw new IllegalStateException(
                    "verbs-nio cannot reach the JDK's own sockets. Start the JVM with --add-exports=java.base/sun.nio.ch="
                            + Objects.requireNonNullElse(
                                    RdmaSelectorProvider.class.getModule().getName(), "ALL-UNNAMED")
                            + ".",
                    hidden);
        }
    }

    @Override
    public AbstractSelector openSelector() throws IOException {
        return new StreamSelector(this);
    }

    @Override
    public SocketChannel openSocketChannel() throws IOException {
        return new StreamChannel(this, jdk.openSocketChannel());
    }

    @Override
    public SocketChannel openSocketChannel(ProtocolFamily family) throws IOException {
        SocketChannel socket = jdk.openSocketChannel(family);
        return family == StandardProtocolFamily.UNIX
                ? socket
                : new StreamChannel(this, socket, family == StandardProtocolFamily.INET);
    }

    @Override
    public ServerSocketChannel openServerSocketChannel() throws IOException {
        return new ServerChannel(this, jdk.openServerSocketChannel());
    }

    @Override
    public ServerSocketChannel openServerSocketChannel(ProtocolFamily family) throws IOException {
        ServerSocketChannel socket = jdk.openServerSocketChannel(family);
        return family == StandardProtocolFamily.UNIX ? socket : new ServerChannel(this, socket);
    }

    @Override
    public DatagramChannel openDatagramChannel() throws IOException {
        return jdk.openDatagramChannel();
    }

    @Override
    public DatagramChannel openDatagramChannel(ProtocolFamily family) throws IOException {
        return jdk.openDatagramChannel(family);
    }

    @Override
    public Pipe openPipe() throws IOException {
        return jdk.openPipe();
    }

    @Override
    public @Nullable Channel inheritedChannel() throws IOException {
        return jdk.inheritedChannel();
    }
}
