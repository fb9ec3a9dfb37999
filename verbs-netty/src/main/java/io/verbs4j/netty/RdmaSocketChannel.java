package io.verbs4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.FileRegion;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.DefaultSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A stream of bytes over RDMA, to use in place of {@code NioSocketChannel}. It needs an event loop of {@link RdmaIoHandler}, and
 * its peer is an {@link RdmaServerSocketChannel}. TCP's own options are accepted and have no effect, except that an
 * {@code SO_LINGER} of 0 makes the peer see the close as a reset.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty's promises return themselves.
public final class RdmaSocketChannel extends AbstractRdmaChannel implements SocketChannel {
    private static final Duration FOR_EVER = Duration.ofDays(36_500);

    /** After a close, the bytes that were written get this long to reach a peer that does not read. */
    private static final Duration LINGER = Duration.ofMinutes(1);

    final ReceiveQueue received = new ReceiveQueue(handle::scheduleRead);

    private final OptionHolder options = new OptionHolder();
    private final SocketChannelConfig config = new DefaultSocketChannelConfig(this, options) {
        @Override
        protected void autoReadCleared() {
            handle.setReadWanted(false);
        }
    };

    private volatile @Nullable Endpoint endpoint;
    private volatile @Nullable InetSocketAddress boundTo;
    private volatile boolean inputShutdown;
    private volatile boolean outputShutdown;
    private @Nullable OutboundWriter writer;
    private @Nullable ChannelPromise connecting;
    private boolean endReported;

    /** Creates a channel that is not connected yet, as {@code Bootstrap} does. */
    public RdmaSocketChannel() {
        super(null);
    }

    RdmaSocketChannel(RdmaServerSocketChannel parent, Transport transport, Endpoint accepted) {
        super(parent);
        attach(transport, accepted);
    }

    private void attach(Transport transport, Endpoint connected) {
        // As on TCP, a write may wait for as long as the peer lives.
        connected.setRequestTimeout(FOR_EVER);
        writer = new OutboundWriter(this, connected, transport, ((RdmaUnsafe) unsafe())::flush0);
        endpoint = connected;
    }

    @Override
    public SocketChannelConfig config() {
        return config;
    }

    @Override
    public ServerSocketChannel parent() {
        return (ServerSocketChannel) super.parent();
    }

    @Override
    public boolean isActive() {
        return isOpen() && endpoint != null;
    }

    @Override
    public boolean isInputShutdown() {
        return inputShutdown || !isActive();
    }

    @Override
    public boolean isOutputShutdown() {
        return outputShutdown || !isActive();
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        return whenConnected(promise, () -> {
            inputShutdown = true;
            received.discard();
            handle.scheduleRead();
            promise.setSuccess();
        });
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        return whenConnected(promise, () -> ((RdmaUnsafe) unsafe()).shutdownOutput(promise));
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        shutdownOutput().addListener(output -> {
            if (output.isSuccess()) {
                shutdownInput(promise);
            } else {
                promise.setFailure(output.cause());
            }
        });
        return promise;
    }

    private ChannelFuture whenConnected(ChannelPromise promise, Runnable action) {
        if (!eventLoop().inEventLoop()) {
            eventLoop().execute(() -> whenConnected(promise, action));
        } else if (isActive()) {
            action.run();
        } else {
            promise.setFailure(isOpen() ? new NotYetConnectedException() : new ClosedChannelException());
        }
        return promise;
    }

    @Override
    protected void doShutdownOutput() {
        outputShutdown = true;
        Objects.requireNonNull(endpoint).send(new byte[0]);
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        Endpoint connected = endpoint;
        return connected == null ? boundTo : connected.localAddress();
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        Endpoint connected = endpoint;
        return connected == null ? null : connected.peerAddress();
    }

    /** The address is bound when the channel connects. */
    @Override
    protected void doBind(SocketAddress address) {
        boundTo = (InetSocketAddress) address;
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException("A channel takes a ByteBuf or a FileRegion, not a "
                + message.getClass().getName() + ". Add an encoder.");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer outbound) throws Exception {
        Objects.requireNonNull(writer).write(outbound);
    }

    @Override
    boolean isReadable() {
        return endpoint != null && !endReported && received.isReadable();
    }

    @Override
    void readNow() {
        if (!isReadable()) {
            return;
        }
        @SuppressWarnings("deprecation") // Netty's own channels use this handle too.
        RecvByteBufAllocator.Handle sizes = unsafe().recvBufAllocHandle();
        sizes.reset(config);
        Throwable failure = null;
        int count = 0;
        try {
            do {
                ByteBuf buffer = sizes.allocate(config.getAllocator());
                sizes.attemptedBytesRead(buffer.writableBytes());
                try {
                    count = received.read(buffer);
                    sizes.lastBytesRead(count);
                    if (count > 0) {
                        sizes.incMessagesRead(1);
                        handle.setReadWanted(false);
                        pipeline().fireChannelRead(buffer.retain());
                    }
                } finally {
                    buffer.release();
                }
            } while (count > 0 && isOpen() && sizes.continueReading());
        } catch (IOException | RuntimeException | OutOfMemoryError thrown) {
            failure = thrown;
        }
        sizes.readComplete();
        pipeline().fireChannelReadComplete();
        if (failure != null) {
            pipeline().fireExceptionCaught(failure);
        }
        if (count < 0 || (failure != null && !(failure instanceof RuntimeException))) {
            reportEnd();
        }
    }

    private void reportEnd() {
        endReported = true;
        if (!isOpen()) {
            return;
        }
        if (!inputShutdown && !config.isAllowHalfClosure()) {
            handle.close();
            return;
        }
        if (!inputShutdown) {
            inputShutdown = true;
            pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
        }
        pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
    }

    @Override
    void release() throws IOException {
        received.discard();
        if (connecting != null) {
            connecting.tryFailure(new ClosedChannelException());
        }
        Endpoint connected = endpoint;
        if (connected != null) {
            connected.setRequestTimeout(LINGER);
            if (!outputShutdown && options.getSoLinger() != 0) {
                doShutdownOutput();
            }
            connected.shutdown();
        }
        options.close();
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new RdmaUnsafe();
    }

    private final class RdmaUnsafe extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress remote, @Nullable SocketAddress local, ChannelPromise promise) {
            if (promise.isDone() || !ensureOpen(promise)) {
                return;
            }
            if (connecting != null) {
                promise.tryFailure(isActive() ? new AlreadyConnectedException() : new ConnectionPendingException());
                return;
            }
            connecting = promise;
            promise.addListener(result -> {
                if (!result.isSuccess()) {
                    close(voidPromise());
                }
            });
            try {
                start((InetSocketAddress) remote, local == null ? boundTo : (InetSocketAddress) local, promise);
            } catch (RuntimeException failure) {
                promise.tryFailure(failure);
            }
        }

        private void start(InetSocketAddress remote, @Nullable InetSocketAddress local, ChannelPromise promise) {
            int millis = config.getConnectTimeoutMillis();
            Transport transport = handle.transport();
            CompletableFuture<Endpoint> attempt = transport.connect(
                    remote,
                    local == null ? new InetSocketAddress(0) : local,
                    received,
                    millis > 0 ? Duration.ofMillis(millis) : FOR_EVER);
            promise.addListener(_ -> attempt.cancel(false));
            attempt.whenComplete((connected, failure) -> {
                boolean handedOver = handle.execute(() -> {
                    if (connected == null) {
                        promise.tryFailure(explain(failure, remote));
                    } else {
                        finish(transport, connected, promise);
                    }
                });
                if (!handedOver && connected != null) {
                    connected.shutdown();
                }
            });
        }

        private Throwable explain(Throwable failure, InetSocketAddress remote) {
            boolean late = failure instanceof TransportException ended
                    && ended.reason() == TransportException.Reason.TIMED_OUT;
            return (late
                            ? new ConnectTimeoutException("Connecting to " + remote + " timed out.")
                            : new ConnectException(failure.getMessage()))
                    .initCause(failure);
        }

        private void finish(Transport transport, Endpoint connected, ChannelPromise promise) {
            try {
                if (!promise.setUncancellable() || promise.isDone()) {
                    connected.shutdown();
                    return;
                }
                attach(transport, connected);
            } catch (IllegalArgumentException unsuitable) {
                connected.shutdown();
                promise.tryFailure(unsuitable);
                return;
            }
            forgetLocalAddress();
            promise.trySuccess();
            pipeline().fireChannelActive();
            handle.scheduleRead();
        }

        @Override
        protected void flush0() {
            if (writer == null || !writer.isWaiting()) {
                super.flush0();
            }
        }
    }

    /** Netty remembers the address that was asked for, which may have had no port. */
    @SuppressWarnings("deprecation")
    private void forgetLocalAddress() {
        invalidateLocalAddress();
    }

    /** Netty's configuration keeps TCP's options in a socket. This one takes a descriptor only if a rare option is used. */
    private static final class OptionHolder extends Socket {
        private boolean noDelay;
        private int lingerSeconds = -1;

        @Override
        public void setTcpNoDelay(boolean on) {
            noDelay = on;
        }

        @Override
        public boolean getTcpNoDelay() {
            return noDelay;
        }

        @Override
        public void setSoLinger(boolean on, int seconds) {
            lingerSeconds = on ? seconds : -1;
        }

        @Override
        public int getSoLinger() {
            return lingerSeconds;
        }
    }
}
