package io.verbs4j.netty;

import io.netty.channel.ChannelException;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.DefaultServerSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Handler;
import io.verbs4j.transport.Listener;
import io.verbs4j.transport.Message;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link RdmaSocketChannel}s, in place of {@code NioServerSocketChannel}. It needs an event loop of {@link RdmaIoHandler}.
 * It listens on a TCP port, over which each connection is set up.
 */
public final class RdmaServerSocketChannel extends AbstractRdmaChannel implements ServerSocketChannel {
    /** Netty's configuration keeps TCP's options in a socket, which is never bound. */
    private final ServerSocket options;

    private final ServerSocketChannelConfig config;
    private final Queue<RdmaSocketChannel> accepted = new LinkedBlockingQueue<>();
    private volatile @Nullable Listener listener;

    /** Creates a channel that is not bound yet, as {@code ServerBootstrap} does. */
    public RdmaServerSocketChannel() {
        super(null);
        try {
            options = new ServerSocket();
        } catch (IOException failure) {
            throw new ChannelException(failure);
        }
        config = new DefaultServerSocketChannelConfig(this, options) {
            @Override
            protected void autoReadCleared() {
                handle.setReadWanted(false);
            }
        };
    }

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    public boolean isActive() {
        return isOpen() && listener != null;
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        Listener bound = listener;
        return bound == null ? null : bound.address();
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return null;
    }

    @Override
    protected void doBind(SocketAddress address) throws IOException {
        if (listener != null) {
            throw new AlreadyBoundException();
        }
        listener = handle.transport().listen((InetSocketAddress) address, new Acceptor(handle.transport()));
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        throw new UnsupportedOperationException("A server channel takes no writes.");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer outbound) {
        throw new UnsupportedOperationException("A server channel takes no writes.");
    }

    @Override
    boolean isReadable() {
        return !accepted.isEmpty();
    }

    @Override
    void readNow() {
        RdmaSocketChannel child = accepted.poll();
        if (child != null) {
            handle.setReadWanted(false);
            pipeline().fireChannelRead(child);
            pipeline().fireChannelReadComplete();
        }
    }

    @Override
    void release() throws IOException {
        Listener bound = listener;
        if (bound != null) {
            bound.close();
        }
        closeUnread();
        options.close();
    }

    private void closeUnread() {
        for (RdmaSocketChannel child = accepted.poll(); child != null; child = accepted.poll()) {
            child.unsafe().closeForcibly();
        }
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new AbstractUnsafe() {
            @Override
            public void connect(SocketAddress remote, SocketAddress local, ChannelPromise promise) {
                safeSetFailure(promise, new UnsupportedOperationException("A server channel does not connect."));
            }
        };
    }

    /** Gives each endpoint a channel, and passes its messages on to that. */
    private final class Acceptor implements Handler {
        private final Transport transport;
        private final Map<Endpoint, ReceiveQueue> queues = new ConcurrentHashMap<>();

        Acceptor(Transport transport) {
            this.transport = transport;
        }

        @Override
        public void onConnected(Endpoint endpoint) throws IOException {
            if (accepted.size() > config.getBacklog()) {
                throw new IOException("The server's backlog is full.");
            }
            RdmaSocketChannel child = new RdmaSocketChannel(RdmaServerSocketChannel.this, transport, endpoint);
            queues.put(endpoint, child.received);
            accepted.add(child);
            if (isOpen()) {
                handle.scheduleRead();
            } else {
                closeUnread();
            }
        }

        @Override
        public void onMessage(Endpoint endpoint, Message message) {
            Objects.requireNonNull(queues.get(endpoint)).onMessage(endpoint, message);
        }

        @Override
        public void onDisconnected(Endpoint endpoint, TransportException cause) {
            ReceiveQueue queue = queues.remove(endpoint);
            if (queue != null) {
                queue.onDisconnected(endpoint, cause);
            }
        }
    }
}
