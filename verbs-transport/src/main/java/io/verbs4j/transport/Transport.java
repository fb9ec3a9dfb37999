package io.verbs4j.transport;

import io.verbs4j.Gpu;
import io.verbs4j.transport.internal.nic.InProcessProvider;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.nic.Provider;
import io.verbs4j.transport.internal.nic.VerbsProvider;
import io.verbs4j.transport.internal.nic.VerbsSettings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;

/**
 * Connects this process to peers by IP address, and owns the devices, queues, memory and threads that this takes. A connection
 * is set up over TCP. Its data then uses every pair of RDMA ports that reach each other, which are its <i>rails</i>. One
 * transport serves any number of endpoints. Thread-safe.
 *
 * {@snippet :
 * try (Transport transport = Transport.rdma()) {
 *     Endpoint peer = transport.connect(address, (from, message) -> use(message.toByteArray()), timeout).join();
 *     peer.send(bytes).join();
 * }
 * }
 */
public final class Transport implements AutoCloseable {
    /** The time after which a NIC sends again is this times a power of two. */
    private static final long ACK_TIMEOUT_UNIT_NANOS = 4096;

    /** A rail's seven tries then take at most a sixth of the peer timeout, which leaves time for the next rail. */
    private static final int ACK_TIMEOUTS_PER_PEER_TIMEOUT = 42;

    final TransportOptions options;
    final Provider provider;
    final SlotCache slots;
    final UnreachablePorts unreachablePorts = new UnreachablePorts();

    /** They run users' slow code and the driver's slow calls, which would hold a virtual thread's carrier. */
    final ExecutorService workers = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            5,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread.ofPlatform().daemon().name("verbs4j-worker").factory());

    final Watchdog watchdog;
    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
    private final Set<Listener> listeners = ConcurrentHashMap.newKeySet();
    private final Set<BufferPool> pools = ConcurrentHashMap.newKeySet();
    private final Statistics ofEndedEndpoints = new Statistics();
    private boolean closing;
    private volatile boolean closed;

    Transport(TransportOptions options, Provider provider) {
        this.options = options;
        this.provider = provider;
        slots = new SlotCache(provider);
        watchdog = new Watchdog(provider.nics(), connections, slots);
    }

    /**
     * {@return a transport on all active RDMA ports, which the caller closes}
     *
     * @throws io.verbs4j.VerbsException if no port can be used, with the reason
     */
    public static Transport rdma() {
        return rdma(TransportOptions.defaults());
    }

    /**
     * Opens a transport on the RDMA ports that are active now.
     *
     * @param options its settings
     * @return the transport, which the caller closes
     * @throws io.verbs4j.VerbsException if no port can be used, with the reason
     */
    public static Transport rdma(TransportOptions options) {
        long units = options.peerTimeout().toNanos() / ACK_TIMEOUTS_PER_PEER_TIMEOUT / ACK_TIMEOUT_UNIT_NANOS;
        int ackTimeout = Math.clamp(Long.SIZE - 1L - Long.numberOfLeadingZeros(units), 13, 17);
        return new Transport(
                options,
                new VerbsProvider(new VerbsSettings(
                        options.devices(),
                        options.trafficClass(),
                        options.serviceLevel(),
                        ackTimeout,
                        options.spin())));
    }

    /** {@return a transport that needs no device, for tests} It reaches only in-process transports of this JVM. */
    public static Transport inProcess() {
        return inProcess(TransportOptions.defaults());
    }

    /**
     * Opens a transport that needs no device, for tests. It runs the same protocol over two rails that copy with the CPU, and
     * reaches only in-process transports of this JVM.
     *
     * @param options its settings, of which those for devices and packets have no effect
     * @return the transport, which the caller closes
     */
    public static Transport inProcess(TransportOptions options) {
        return new Transport(options, new InProcessProvider());
    }

    /**
     * Registers a pool of host memory.
     *
     * @param bufferSize the bytes of each buffer
     * @param count how many buffers
     * @return the pool, which closes with the transport
     */
    public BufferPool newPool(long bufferSize, int count) {
        return newPool(bufferSize, count, provider::allocate);
    }

    /**
     * Registers a pool of a GPU's memory.
     *
     * @param gpu the GPU
     * @param bufferSize the bytes of each buffer
     * @param count how many buffers
     * @return the pool, which closes with the transport
     */
    public BufferPool newPool(Gpu gpu, long bufferSize, int count) {
        return newPool(bufferSize, count, length -> provider.allocate(gpu, length));
    }

    private BufferPool newPool(long bufferSize, int count, LongFunction<Memory> allocator) {
        requireOpen();
        BufferPool pool = new BufferPool(this, bufferSize, count, allocator);
        pools.add(pool);
        return pool;
    }

    /**
     * Maps and registers part of a file. Do not shorten the file meanwhile.
     *
     * @param file the file, which may be closed afterwards
     * @param mode recent kernels allow {@code READ_WRITE} only on tmpfs and hugetlbfs, and {@code READ_ONLY} cannot be granted
     * @param offset where the buffer starts in the file
     * @param length its size
     * @return the buffer, which the caller closes
     * @throws IOException if the file cannot be mapped
     */
    public Buffer map(FileChannel file, FileChannel.MapMode mode, long offset, long length) throws IOException {
        requireOpen();
        Memory memory = provider.map(file, mode, offset, length);
        return new Buffer(this, memory, 0, length, () -> Thread.startVirtualThread(memory::close));
    }

    /** The caller fills all of it, before any user sees it. */
    Buffer newMessageBuffer(int length) {
        SlotCache.Slot slot = slots.take(length);
        return new Buffer(this, slot.memory(), slot.offset(), length, () -> slots.giveBack(slot));
    }

    /**
     * Accepts connections. Whoever reaches the TCP port may connect.
     *
     * @param address any address of this host, which need not be on an RDMA port; port 0 picks a free one
     * @param handler hears of each endpoint that is accepted
     * @return the listener, which closes with the transport
     * @throws IOException if the address cannot be bound
     */
    public synchronized Listener listen(InetSocketAddress address, Handler handler) throws IOException {
        requireOpen();
        Listener listener = new Listener(this, address, Objects.requireNonNull(handler));
        listeners.add(listener);
        return listener;
    }

    /**
     * Connects to a listener.
     *
     * @param address where it listens
     * @param handler hears of this endpoint
     * @param timeout how long connecting may take
     * @return a future of the endpoint, which closes with the transport. Cancelling it stops the attempt
     */
    public CompletableFuture<Endpoint> connect(InetSocketAddress address, Handler handler, Duration timeout) {
        return connect(address, new InetSocketAddress(0), handler, timeout);
    }

    /**
     * Connects to a listener, from a chosen address.
     *
     * @param address where it listens
     * @param source this side's address and TCP port
     * @param handler hears of this endpoint
     * @param timeout how long connecting may take
     * @return a future of the endpoint, which closes with the transport. Cancelling it stops the attempt
     */
    public synchronized CompletableFuture<Endpoint> connect(
            InetSocketAddress address, InetSocketAddress source, Handler handler, Duration timeout) {
        requireOpen();
        Objects.requireNonNull(source, "source");
        Objects.requireNonNull(timeout, "timeout");
        Connection connection = new Connection(
                this,
                new Socket(Proxy.NO_PROXY),
                Objects.requireNonNull(address),
                Objects.requireNonNull(handler),
                timeout);
        connections.add(connection);
        return new Handshake(connection).startAsClient(source, timeout);
    }

    synchronized void accept(Socket socket, Handler handler) {
        if (closing || connections.size() >= options.maxEndpoints()) {
            Handshake.refuse(
                    socket,
                    closing
                            ? "it is shutting down"
                            : "it has " + options.maxEndpoints() + " endpoints, which is its limit");
            return;
        }
        Connection connection = new Connection(
                this,
                socket,
                (InetSocketAddress) socket.getRemoteSocketAddress(),
                handler,
                options.peerTimeout().multipliedBy(3));
        connections.add(connection);
        new Handshake(connection).startAsServer();
    }

    /** {@return what all its endpoints have done so far, including those that have ended} */
    public Statistics statistics() {
        synchronized (ofEndedEndpoints) {
            Statistics sum = new Statistics().add(ofEndedEndpoints);
            connections.forEach(connection -> sum.add(connection.statistics()));
            return sum;
        }
    }

    /** The caller does not hold the connection's lock. */
    void forget(Connection connection) {
        synchronized (ofEndedEndpoints) {
            if (connections.remove(connection)) {
                ofEndedEndpoints.add(connection.statistics());
            }
        }
    }

    void forget(Listener listener) {
        listeners.remove(listener);
    }

    void forget(BufferPool pool) {
        pools.remove(pool);
    }

    private synchronized void requireOpen() {
        if (closing) {
            throw new IllegalStateException("The transport is closed.");
        }
    }

    void requireMemory() {
        if (closed) {
            throw new IllegalStateException("The buffer's transport is closed.");
        }
    }

    /**
     * Stops listening, {@linkplain Endpoint#shutdown shuts every endpoint down}, and frees everything. A segment that a buffer has
     * given out stays valid until that buffer is closed.
     *
     * @param timeout after this, the requests that are still pending fail
     */
    public void shutdown(Duration timeout) {
        synchronized (this) {
            if (closing) {
                return;
            }
            closing = true;
        }
        listeners.forEach(Listener::close);
        Connection.closeAll(List.copyOf(connections), timeout);
        closed = true;
        pools.forEach(BufferPool::close);
        watchdog.close();
        workers.shutdown();
        provider.close();
    }

    /** {@linkplain #shutdown Shuts down} within the peer timeout. */
    @Override
    public void close() {
        shutdown(options.peerTimeout());
    }

    @Override
    public String toString() {
        return "transport on "
                + String.join(", ", provider.nics().stream().map(Nic::name).toList());
    }
}
