package io.verbs4j.nio;

import io.verbs4j.nio.internal.OverRdma;
import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.internal.stream.Pump;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.NoConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A socket channel that tries RDMA when it connects. It always has a socket of the JDK's, which holds its options and is its fallback. */
final class StreamChannel extends SocketChannel implements Selectable, OverRdma, Dial.Caller {
    private enum State {
        IDLE,
        /** A thread of its own tries RDMA. */
        TRYING,
        /** It has connected or failed, which {@link #finishConnect} has yet to tell. */
        DECIDED,
        /** The JDK's socket does everything from here on, even if it is still connecting. */
        TCP,
        RDMA
    }

    private interface OnTcp {
        long run() throws IOException;
    }

    private final SocketChannel tcp;
    private final boolean isIpv4Only;
    private final Keys keys = new Keys();
    private final Object stateLock = new Object();
    private final Socket adaptor;
    private Network network;
    private boolean blocks = true;
    private volatile @Nullable Dial dial;
    private volatile State state = State.IDLE;
    private volatile @Nullable RdmaSocket rdma;
    private volatile @Nullable InetSocketAddress local;
    private volatile @Nullable InetSocketAddress remote;
    private volatile @Nullable IOException failure;
    private volatile @Nullable String whyTcp;
    private Connections.@Nullable Path path;

    StreamChannel(RdmaSelectorProvider provider, SocketChannel tcp) throws IOException {
        this(provider, tcp, false);
    }

    StreamChannel(RdmaSelectorProvider provider, SocketChannel tcp, boolean isIpv4Only) throws IOException {
        super(provider);
        this.isIpv4Only = isIpv4Only;
        this.tcp = tcp;
        network = provider.network;
        adaptor = new SocketAdaptor(this, tcp.socket());
    }

    /** Makes it a server's end of a connection over RDMA. */
    StreamChannel accepted(Stream stream, InetSocketAddress ownAddress, InetSocketAddress client) throws IOException {
        take(stream, ownAddress);
        remote = client;
        state = State.RDMA;
        report(true);
        return this;
    }

    /** Makes it a server's end of the connection that its socket has. */
    StreamChannel accepted(String reason) throws IOException {
        whyTcp = reason;
        state = State.TCP;
        report(true);
        return this;
    }

    private void take(Stream stream, InetSocketAddress ownAddress) {
        local = ownAddress;
        rdma = new RdmaSocket(this, stream);
        stream.watch(keys::signal);
    }

    private void report(boolean accepted) throws IOException {
        Connections.Path taken;
        synchronized (stateLock) {
            if (path != null || !isOpen()) {
                return;
            }
            RdmaSocket socket = rdma;
            taken = new Connections.Path(
                    accepted,
                    (InetSocketAddress) Objects.requireNonNull(getLocalAddress()),
                    (InetSocketAddress) Objects.requireNonNull(getRemoteAddress()),
                    socket == null ? List.of() : socket.stream.bytes.rails(),
                    whyTcp);
            path = taken;
            Connections.add(taken);
        }
        Connections.tell(taken);
    }

    @Override
    public boolean connect(SocketAddress address) throws IOException {
        if (!(Objects.requireNonNull(address) instanceof InetSocketAddress given)
                || (isIpv4Only && given.getAddress() instanceof Inet6Address)) {
            throw new UnsupportedAddressTypeException();
        }
        if (given.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        InetSocketAddress server = given.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(
                        given.getAddress() instanceof Inet6Address ? "::1" : "127.0.0.1", given.getPort())
                : given;
        boolean triesRdma;
        synchronized (stateLock) {
            requireIdle();
            remote = server;
            whyTcp = network.whyNotToTry(server);
            triesRdma = whyTcp == null;
            if (triesRdma) {
                Dial attempt = new Dial(network, server, (InetSocketAddress) tcp.getLocalAddress());
                dial = attempt;
                state = State.TRYING;
                attempt.start(this);
            } else {
                state = State.TCP;
            }
        }
        if (triesRdma) {
            return isBlocking() && finishConnect();
        }
        try {
            return connectsOnTcp(() -> tcp.connect(server) ? 1 : 0);
        } finally {
            keys.signal();
        }
    }

    private void requireIdle() throws ClosedChannelException {
        requireOpen();
        if (state != State.IDLE) {
            throw isConnected() ? new AlreadyConnectedException() : new ConnectionPendingException();
        }
    }

    private void requireOpen() throws ClosedChannelException {
        if (!isOpen()) {
            throw new ClosedChannelException();
        }
    }

    @Override
    public void onConnected(Stream stream, InetSocketAddress ownAddress) throws ClosedChannelException {
        synchronized (stateLock) {
            requireOpen();
            take(stream, ownAddress);
            state = State.DECIDED;
        }
        keys.signal();
    }

    /** Takes TCP now, if that is allowed and RDMA has not got through yet. */
    void stopDialling() {
        Dial attempt = dial;
        if (attempt != null && !attempt.network.settings.requiresRdma() && attempt.abandon()) {
            onFailed(attempt, Dial.TOO_SLOW);
            attempt.release();
        }
    }

    @Override
    public void onFailed(Dial attempt, String reason) {
        synchronized (stateLock) {
            if (state != State.TRYING) {
                return;
            }
            whyTcp = reason;
            boolean isPending = false;
            try {
                if (attempt.network.settings.requiresRdma()) {
                    throw new ConnectException("Cannot connect to " + Connections.text(attempt.server)
                            + " over RDMA, which " + Settings.MODE + " requires. " + reason);
                }
                tcp.configureBlocking(false);
                isPending = !tcp.connect(attempt.server);
                tcp.configureBlocking(blocks);
            } catch (IOException failed) {
                failure = failed;
            } catch (RuntimeException unsuitableAddress) {
                failure = new IOException(unsuitableAddress);
            }
            state = isPending && failure == null ? State.TCP : State.DECIDED;
        }
        keys.signal();
    }

    @Override
    public boolean finishConnect() throws IOException {
        requireOpen();
        if (state == State.IDLE) {
            throw new NoConnectionPendingException();
        }
        if (state == State.TRYING) {
            if (!isBlocking()) {
                return false;
            }
            Objects.requireNonNull(dial).await();
            Interrupts.afterBlocking(this);
        }
        IOException failed = failure;
        if (failed != null) {
            close();
            throw failed;
        }
        if (state == State.DECIDED) {
            state = rdma == null ? State.TCP : State.RDMA;
            keys.signal();
        }
        if (state == State.TCP) {
            return connectsOnTcp(() -> tcp.finishConnect() ? 1 : 0);
        }
        report(false);
        return true;
    }

    private boolean connectsOnTcp(OnTcp step) throws IOException {
        boolean connected = onTcp(step) > 0;
        if (connected) {
            report(false);
        }
        return connected;
    }

    /** The JDK closes its socket after an interrupt, or when it fails to connect. */
    private long onTcp(OnTcp operation) throws IOException {
        try {
            return operation.run();
        } catch (IOException failed) {
            if (!tcp.isOpen()) {
                close();
            }
            throw failed;
        }
    }

    /** Returns the connection if it is over RDMA, and null if it is over TCP. */
    @Nullable
    RdmaSocket connected() throws ClosedChannelException {
        requireOpen();
        return switch (state) {
            case RDMA -> rdma;
            case TCP -> null;
            default -> throw new NotYetConnectedException();
        };
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
        Objects.requireNonNull(target);
        RdmaSocket socket = connected();
        return (int)
                (socket == null
                        ? onTcp(() -> tcp.read(target))
                        : socket.read(new ByteBuffer[] {target}, 0, 1, Stream.FOR_EVER));
    }

    @Override
    public long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, targets.length);
        RdmaSocket socket = connected();
        return socket == null
                ? onTcp(() -> tcp.read(targets, offset, length))
                : socket.read(targets, offset, length, Stream.FOR_EVER);
    }

    /** Reads for the socket's stream, within its timeout. */
    int read(byte[] target, int offset, int length) throws IOException {
        RdmaSocket socket = connected();
        if (socket == null) {
            return (int) onTcp(() -> tcp.socket().getInputStream().read(target, offset, length));
        }
        if (!isBlocking()) {
            throw new IllegalBlockingModeException();
        }
        int millis = tcp.socket().getSoTimeout();
        return (int) socket.read(
                new ByteBuffer[] {ByteBuffer.wrap(target, offset, length)},
                0,
                1,
                millis == 0 ? Stream.FOR_EVER : TimeUnit.MILLISECONDS.toNanos(millis));
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        Objects.requireNonNull(source);
        RdmaSocket socket = connected();
        return (int) (socket == null ? onTcp(() -> tcp.write(source)) : socket.write(new ByteBuffer[] {source}, 0, 1));
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, sources.length);
        RdmaSocket socket = connected();
        return socket == null ? onTcp(() -> tcp.write(sources, offset, length)) : socket.write(sources, offset, length);
    }

    @Override
    public SocketChannel shutdownInput() throws IOException {
        RdmaSocket socket = connected();
        if (socket == null) {
            tcp.shutdownInput();
        } else {
            socket.shutdownInput();
        }
        return this;
    }

    @Override
    public SocketChannel shutdownOutput() throws IOException {
        RdmaSocket socket = connected();
        if (socket == null) {
            tcp.shutdownOutput();
        } else {
            socket.shutdownOutput();
        }
        return this;
    }

    boolean isInputShut() {
        RdmaSocket socket = rdma;
        return socket == null ? tcp.socket().isInputShutdown() : socket.inputShut;
    }

    boolean isOutputShut() {
        RdmaSocket socket = rdma;
        return socket == null ? tcp.socket().isOutputShutdown() : socket.outputShut;
    }

    @Override
    public SocketChannel bind(@Nullable SocketAddress address) throws IOException {
        synchronized (stateLock) {
            requireOpen();
            if (state != State.IDLE) {
                throw isConnected() ? new AlreadyBoundException() : new ConnectionPendingException();
            }
            tcp.bind(address);
        }
        return this;
    }

    @Override
    public boolean isConnected() {
        return isOpen() && (state == State.RDMA || (state == State.TCP && tcp.isConnected()));
    }

    @Override
    public boolean isConnectionPending() {
        return isOpen() && state != State.IDLE && !isConnected();
    }

    /** It still answers after the close. */
    @Nullable
    InetSocketAddress localAddress() {
        return rdma == null ? (InetSocketAddress) tcp.socket().getLocalSocketAddress() : local;
    }

    /** It still answers after the close. */
    @Nullable
    InetSocketAddress remoteAddress() {
        return remote == null ? (InetSocketAddress) tcp.socket().getRemoteSocketAddress() : remote;
    }

    @Override
    public @Nullable SocketAddress getLocalAddress() throws IOException {
        requireOpen();
        return localAddress();
    }

    @Override
    public @Nullable SocketAddress getRemoteAddress() throws IOException {
        requireOpen();
        return remoteAddress();
    }

    @Override
    public <T> SocketChannel setOption(SocketOption<T> option, T value) throws IOException {
        tcp.setOption(option, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return tcp.getOption(option);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return tcp.supportedOptions();
    }

    @Override
    public Socket socket() {
        return adaptor;
    }

    @Override
    protected void implConfigureBlocking(boolean block) throws IOException {
        synchronized (stateLock) {
            blocks = block;
        }
        tcp.configureBlocking(block);
    }

    @Override
    protected void implCloseSelectableChannel() throws IOException {
        RdmaSocket socket;
        synchronized (stateLock) {
            Dial attempt = dial;
            if (attempt != null) {
                attempt.abandon();
                attempt.release();
            }
            socket = rdma;
            if (path != null) {
                Connections.remove(path);
            }
        }
        try (SocketChannel _ = tcp) {
            if (socket != null) {
                socket.close(tcp.getOption(StandardSocketOptions.SO_LINGER));
            }
        }
    }

    @Override
    public @Nullable Endpoint endpointOn(Transport transport) {
        RdmaSocket socket = rdma;
        return socket != null && socket.stream.bytes.transport == transport && !Departure.isExiting()
                ? (Endpoint) socket.stream.bytes.endpoint
                : null;
    }

    @Override
    public void afterSend() throws IOException {
        Departure.afterWrite(Objects.requireNonNull(rdma).stream);
    }

    @Override
    public Keys keys() {
        return keys;
    }

    @Override
    public @Nullable SelectableChannel watchedSocket() {
        return state == State.TCP ? tcp : null;
    }

    @Override
    public int readyOps(int interest) {
        State now = state;
        RdmaSocket socket = rdma;
        if (now != State.RDMA || socket == null) {
            return now == State.DECIDED ? interest & SelectionKey.OP_CONNECT : 0;
        }
        return ((interest & SelectionKey.OP_READ) != 0 && socket.isReadable() ? SelectionKey.OP_READ : 0)
                | ((interest & SelectionKey.OP_WRITE) != 0 && socket.isWritable() ? SelectionKey.OP_WRITE : 0);
    }

    @Override
    public Pump pump() {
        RdmaSocket socket = rdma;
        return socket == null ? Pump.NONE : socket.stream.pump;
    }

    @Override
    public void adopt(Network other) {
        synchronized (stateLock) {
            network = other;
        }
    }

    @Override
    public String toString() {
        return getClass().getName() + "[" + (isOpen() ? state.name().toLowerCase(Locale.ROOT) : "closed") + " local="
                + localAddress() + " remote=" + remoteAddress() + "]";
    }
}
