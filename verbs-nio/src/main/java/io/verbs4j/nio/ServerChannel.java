package io.verbs4j.nio;

import io.verbs4j.transport.internal.stream.Pump;
import io.verbs4j.transport.internal.stream.Streams;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A server channel that accepts plain clients on its port, and ours on its RDMA port. Its own socket never blocks. */
final class ServerChannel extends ServerSocketChannel implements Selectable {
    /** Beyond its backlog, Linux has clients try again. Ours would fall back to TCP, so a burst gets at least this much room. */
    private static final int LEAST_BACKLOG = 1024;

    private static final int TRIES_FOR_A_FREE_PORT = 16;
    private static final String PLAIN_CLIENT = "The client did not ask for RDMA.";

    private record Client(Stream stream, InetSocketAddress address) {}

    private final RdmaSelectorProvider provider;
    private final ServerSocketChannel tcp;
    private final Keys keys = new Keys();
    private final ServerSocket adaptor;
    private final ReentrantLock stateLock = new ReentrantLock();
    private final ReentrantLock acceptLock = new ReentrantLock();
    private final Queue<Client> waiting = new ConcurrentLinkedQueue<>();
    private final Semaphore backlog = new Semaphore(0);
    private volatile Network network;
    private volatile String whyTcp = PLAIN_CLIENT;
    private volatile @Nullable Selector forBlocking;
    private Runnable stopListening = () -> {};
    private boolean rdmaGoesFirst;

    ServerChannel(RdmaSelectorProvider provider, ServerSocketChannel tcp) throws IOException {
        super(provider);
        this.provider = provider;
        this.tcp = tcp;
        network = provider.network;
        adaptor = new ServerSocketAdaptor(this, tcp.socket());
        tcp.configureBlocking(false);
    }

    @Override
    public ServerSocketChannel bind(@Nullable SocketAddress address, int backlogSize) throws IOException {
        stateLock.lock();
        try {
            if (tcp.getLocalAddress() != null) {
                throw new AlreadyBoundException();
            }
            InetSocketAddress wanted = address == null
                    ? new InetSocketAddress(0)
                    : address instanceof InetSocketAddress inet ? inet : null;
            if (wanted == null || wanted.isUnresolved()) {
                tcp.bind(address, backlogSize); // It throws.
                return this;
            }
            bindBoth(wanted, backlogSize);
            backlog.release(Math.max(LEAST_BACKLOG, backlogSize));
        } finally {
            stateLock.unlock();
        }
        return this;
    }

    /** A socket cannot be unbound, so RDMA comes first. */
    private void bindBoth(InetSocketAddress wanted, int backlogSize) throws IOException {
        for (int tries = wanted.getPort() == 0 ? TRIES_FOR_A_FREE_PORT : 1; ; tries--) {
            InetSocketAddress address = tries > 1 || network.settings.requiresRdma() ? withFreePort(wanted) : wanted;
            IOException noRdma = address.getPort() == 0 ? new IOException("No RDMA port was free.") : listen(address);
            if (noRdma instanceof BindException && tries > 1) {
                continue;
            }
            if (noRdma != null && network.settings.requiresRdma()) {
                throw new BindException("Cannot listen at " + Connections.text(address) + " for RDMA, which "
                        + Settings.MODE + " requires. " + noRdma.getMessage());
            }
            try {
                tcp.bind(noRdma == null ? address : wanted, backlogSize);
            } catch (IOException | RuntimeException failure) {
                stopListening.run();
                if (failure instanceof BindException && tries > 1) {
                    continue;
                }
                throw failure;
            }
            if (noRdma != null) {
                whyTcp = String.valueOf(noRdma.getMessage());
                Connections.LOG.log(
                        System.Logger.Level.INFO,
                        Connections.text((InetSocketAddress) tcp.getLocalAddress()) + " listens on TCP alone. "
                                + whyTcp);
            }
            return;
        }
    }

    private InetSocketAddress withFreePort(InetSocketAddress wanted) throws IOException {
        if (wanted.getPort() != 0) {
            return wanted;
        }
        try (ServerSocketChannel trial = provider.jdk.openServerSocketChannel()) {
            return new InetSocketAddress(
                    wanted.getAddress(), trial.bind(wanted).socket().getLocalPort());
        }
    }

    /** Returns why it cannot, or null. */
    private @Nullable IOException listen(InetSocketAddress address) {
        InetSocketAddress rdmaPort = Handshake.rdmaPortOf(address);
        try {
            if (tcp.getOption(StandardSocketOptions.SO_REUSEPORT)) {
                return new IOException("With SO_REUSEPORT, only the kernel knows which listener a client is for.");
            }
            Streams streams = network.streams();
            stopListening = streams.listen(
                    rdmaPort,
                    Handshake.greetingOf(address),
                    bytes -> SetUp.SERVERS.execute(() -> admit(network.adopt(bytes, streams))));
            return null;
        } catch (BindException taken) {
            return new BindException(
                    "Its RDMA port " + rdmaPort.getPort() + " cannot be bound: " + taken.getMessage() + ".");
        } catch (IOException noDevice) {
            return noDevice;
        } catch (IllegalStateException transportClosed) {
            return new IOException(transportClosed.getMessage(), transportClosed);
        }
    }

    private void admit(Stream stream) {
        Duration timeout = network.settings.timeout();
        try {
            Client client = new Client(stream, Handshake.hear(stream, timeout));
            stateLock.lock();
            try {
                // The RDMA port takes both families of address, even if this one does not.
                if (adaptor.getInetAddress() instanceof Inet4Address
                        && client.address.getAddress() instanceof Inet6Address) {
                    throw new IOException("It listens on IPv4 alone.");
                }
                if (!isOpen() || !backlog.tryAcquire()) {
                    throw new IOException("Its backlog is full, or it has closed.");
                }
                // The client may be connected only once an accept would find it, and the answer must precede the
                // program's bytes.
                waiting.add(client);
                Handshake.answer(stream, timeout);
            } finally {
                stateLock.unlock();
            }
            signal();
        } catch (IOException refused) {
            stream.reset(String.valueOf(refused.getMessage()));
        }
    }

    private void signal() {
        keys.signal();
        Selector selector = forBlocking;
        if (selector != null) {
            selector.wakeup();
        }
    }

    @Override
    public @Nullable SocketChannel accept() throws IOException {
        return accept(0);
    }

    /** A timeout of 0 means none. It returns null if the time is over, or if the channel does not block. */
    @Nullable
    SocketChannel accept(long timeoutMillis) throws IOException {
        acceptLock.lock();
        try {
            if (isOpen() && isBlocking()) {
                Interrupts.closeIfInterrupted(this);
            }
            long start = System.nanoTime();
            SocketChannel client = acceptNow();
            for (long waited = 0;
                    client == null && isBlocking() && (timeoutMillis == 0 || waited < timeoutMillis);
                    waited = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start)) {
                awaitClient(timeoutMillis == 0 ? 0 : timeoutMillis - waited);
                client = acceptNow();
            }
            return client;
        } finally {
            acceptLock.unlock();
        }
    }

    /** The two kinds of client take turns, so that neither starves. */
    private @Nullable SocketChannel acceptNow() throws IOException {
        rdmaGoesFirst = !rdmaGoesFirst;
        SocketChannel client = rdmaGoesFirst ? acceptRdma() : null;
        client = client != null ? client : acceptTcp();
        return client != null ? client : acceptRdma();
    }

    private @Nullable SocketChannel acceptTcp() throws IOException {
        for (SocketChannel client = tcp.accept(); client != null; client = tcp.accept()) {
            if (!network.settings.requiresRdma()) {
                return new StreamChannel(provider, client).accepted(whyTcp);
            }
            try (SocketChannel refused = client) {
                refused.setOption(StandardSocketOptions.SO_LINGER, 0);
                Connections.refuse((InetSocketAddress) refused.getRemoteAddress());
            }
        }
        return null;
    }

    private @Nullable SocketChannel acceptRdma() throws IOException {
        if (waiting.isEmpty() || !isOpen()) {
            return null;
        }
        int receiveBuffer = tcp.getOption(StandardSocketOptions.SO_RCVBUF);
        boolean reusesAddress = tcp.getOption(StandardSocketOptions.SO_REUSEADDR);
        StreamChannel channel = new StreamChannel(provider, provider.jdk.openSocketChannel());
        channel.setOption(StandardSocketOptions.SO_RCVBUF, receiveBuffer)
                .setOption(StandardSocketOptions.SO_REUSEADDR, reusesAddress);
        Client client;
        stateLock.lock();
        try {
            client = waiting.poll();
        } finally {
            stateLock.unlock();
        }
        if (client == null) {
            channel.close();
            return null;
        }
        backlog.release();
        InetAddress own = client.stream.bytes.localAddress().getAddress();
        return channel.accepted(client.stream, new InetSocketAddress(own, adaptor.getLocalPort()), client.address);
    }

    private void awaitClient(long millis) throws IOException {
        try {
            Selector selector = forBlocking;
            if (selector == null) {
                selector = openForBlocking();
            }
            if (waiting.isEmpty()) {
                selector.select(_ -> {}, millis);
            }
        } catch (ClosedSelectorException | ClosedChannelException closed) {
            // The next line says so.
        }
        Interrupts.afterBlocking(this);
    }

    private Selector openForBlocking() throws IOException {
        stateLock.lock();
        try {
            if (!isOpen()) {
                throw new ClosedChannelException();
            }
            Selector selector = provider.jdk.openSelector();
            forBlocking = selector;
            tcp.register(selector, SelectionKey.OP_ACCEPT);
            return selector;
        } finally {
            stateLock.unlock();
        }
    }

    @Override
    protected void implCloseSelectableChannel() throws IOException {
        stateLock.lock();
        try (ServerSocketChannel _ = tcp;
                Selector _ = forBlocking) {
            stopListening.run();
            for (Client client = waiting.poll(); client != null; client = waiting.poll()) {
                client.stream.reset("The server closed before it had accepted the connection.");
            }
        } finally {
            stateLock.unlock();
        }
    }

    @Override
    protected void implConfigureBlocking(boolean block) {}

    @Override
    public <T> ServerSocketChannel setOption(SocketOption<T> option, T value) throws IOException {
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
    public ServerSocket socket() {
        return adaptor;
    }

    @Override
    public @Nullable SocketAddress getLocalAddress() throws IOException {
        return tcp.getLocalAddress();
    }

    @Override
    public Keys keys() {
        return keys;
    }

    @Override
    public SelectableChannel watchedSocket() {
        return tcp;
    }

    @Override
    public int readyOps(int interest) {
        return waiting.isEmpty() ? 0 : interest & SelectionKey.OP_ACCEPT;
    }

    @Override
    public Pump pump() {
        return Pump.NONE;
    }

    @Override
    public void adopt(Network other) {
        if (!adaptor.isBound()) {
            network = other;
        }
    }

    @Override
    public String toString() {
        return getClass().getName() + "[" + (isOpen() ? adaptor.getLocalSocketAddress() : "closed") + "]";
    }
}
