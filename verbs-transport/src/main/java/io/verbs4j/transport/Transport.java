package io.verbs4j.transport;

import io.verbs4j.Gpu;
import io.verbs4j.GpuMemory;
import io.verbs4j.HostMemory;
import io.verbs4j.MemoryLease;
import io.verbs4j.transport.internal.concurrent.Uncaught;
import io.verbs4j.transport.internal.control.ControlChannel;
import io.verbs4j.transport.internal.driver.CallerDriver;
import io.verbs4j.transport.internal.engine.Host;
import io.verbs4j.transport.internal.engine.Send;
import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.nic.InProcessProvider;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.nic.Provider;
import io.verbs4j.transport.internal.nic.VerbsProvider;
import io.verbs4j.transport.internal.nic.VerbsSettings;
import io.verbs4j.transport.internal.stream.Streams;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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
    final Platform platform;
    final Members members;

    private final Provider provider;
    private final Set<Listener> listeners = ConcurrentHashMap.newKeySet();
    private final Set<BufferPool> pools = ConcurrentHashMap.newKeySet();
    private boolean closing;
    private volatile boolean closed;
    private @Nullable Streams streams;

    static {
        Streams.setFinder(transport -> ((Transport) transport).streams());
    }

    Transport(TransportOptions options, Platform platform) {
        this.options = options;
        this.platform = platform;
        provider = platform.provider();
        members = new Members(this, platform, options);
    }

    /**
     * {@return a transport on all RDMA ports, which the caller closes}
     *
     * @throws io.verbs4j.VerbsException if no port can be used, with the reason
     */
    public static Transport rdma() {
        return rdma(TransportOptions.defaults());
    }

    /**
     * Opens a transport on the RDMA ports. At least one must be active now, and the others are used once they are.
     *
     * @param options its settings
     * @return the transport, which the caller closes
     * @throws io.verbs4j.VerbsException if no port can be used, with the reason
     */
    public static Transport rdma(TransportOptions options) {
        long units = options.peerTimeout().toNanos() / ACK_TIMEOUTS_PER_PEER_TIMEOUT / ACK_TIMEOUT_UNIT_NANOS;
        int ackTimeout = Math.clamp(Long.SIZE - 1L - Long.numberOfLeadingZeros(units), 13, 15);
        VerbsSettings settings = new VerbsSettings(
                options.devices(),
                options.partitionKey(),
                options.gidIndex(),
                options.trafficClass(),
                options.serviceLevel(),
                ackTimeout);
        return new Transport(options, Platform.start(options, new VerbsProvider(settings)));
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
        return new Transport(options, Platform.start(options, new InProcessProvider()));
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
     * @param mode recent kernels allow {@code READ_WRITE} only on tmpfs and hugetlbfs
     * @param offset where the buffer starts in the file
     * @param length its size
     * @return the buffer, which the caller closes
     * @throws IOException if the file cannot be mapped
     */
    public Buffer map(FileChannel file, FileChannel.MapMode mode, long offset, long length) throws IOException {
        requireOpen();
        requireLength(length);
        return own(provider.map(file, mode, offset, length), length);
    }

    /**
     * Registers host memory that the caller owns, and may have registered elsewhere too.
     *
     * @param memory it can be closed as soon as the buffer is, if the buffer's requests and grants have ended by then
     * @return a buffer of all of it, which the caller closes
     */
    public Buffer register(HostMemory memory) {
        return register(memory, () -> {});
    }

    /**
     * Registers host memory whose buffer may be closed before its requests and grants have ended.
     *
     * @param memory it refuses to close until the action runs
     * @param onRelease as for {@link #unsafeRegister}, such as {@code memory::close}
     * @return a buffer of all of it, which the caller closes
     */
    public Buffer register(HostMemory memory, Runnable onRelease) {
        Runnable release = guarded(onRelease);
        MemoryLease lease = admit(release, () -> memory.lease());
        return own(
                provider.register(lease.segment(), () -> {
                    lease.close();
                    release.run();
                }),
                memory.length());
    }

    /**
     * Registers GPU memory that the caller owns, on each NIC that can reach it. For another library's tensor, pass what
     * {@link Gpu#unsafeWrap} returns.
     *
     * @param memory it can be closed as soon as the buffer is, if the buffer's requests and grants have ended by then
     * @return a buffer of all of it, which the caller closes
     * @throws io.verbs4j.GpuException if no NIC can reach it
     */
    public Buffer register(GpuMemory memory) {
        return register(memory, () -> {});
    }

    /**
     * Registers GPU memory whose buffer may be closed before its requests and grants have ended.
     *
     * @param memory it refuses to close until the action runs
     * @param onRelease as for {@link #unsafeRegister}, such as {@code memory::close}
     * @return a buffer of all of it, which the caller closes
     * @throws io.verbs4j.GpuException if no NIC can reach it
     */
    public Buffer register(GpuMemory memory, Runnable onRelease) {
        Runnable release = guarded(onRelease);
        long length = admit(release, () -> memory.length());
        return own(provider.register(memory, release), length);
    }

    /**
     * Registers other native memory, such as an Arrow or a Netty buffer's. <b>Freeing it before the action has run crashes the JVM
     * or corrupts memory.</b> Memory of an automatic arena is kept for you.
     *
     * @param memory a segment that any thread may use; if it is read-only, so is the buffer
     * @param onRelease runs once, on any thread, when the buffer or the transport is closed and nothing uses the memory any more. If this method
     *     throws, it has run, or runs as soon as a driver that hangs has let go of the memory
     * @return a buffer of all of it, which the caller closes
     */
    public Buffer unsafeRegister(MemorySegment memory, Runnable onRelease) {
        Runnable release = guarded(onRelease);
        long length = admit(release, () -> {
            requireLength(memory.byteSize());
            if (!memory.isNative() || Send.isConfined(memory)) {
                throw new IllegalArgumentException(
                        "Only memory outside the heap that any thread may use can be registered. Take it from a shared or an automatic arena.");
            }
            return memory.byteSize();
        });
        return own(provider.register(memory, release), length);
    }

    /** Returns an action that runs the user's, and never throws. */
    private static Runnable guarded(Runnable onRelease) {
        Objects.requireNonNull(onRelease, "onRelease");
        return () -> {
            try {
                onRelease.run();
            } catch (RuntimeException | Error thrown) {
                Uncaught.report(thrown);
            }
        };
    }

    /** Checks a user's memory, and releases it if that fails. Afterwards only the provider knows when it may be released. */
    private <T> T admit(Runnable release, Supplier<T> check) {
        try {
            requireOpen();
            return check.get();
        } catch (RuntimeException | OutOfMemoryError refusal) {
            release.run();
            throw refusal;
        }
    }

    private static void requireLength(long length) {
        if (length < 1) {
            throw new IllegalArgumentException("A buffer's length must be at least 1, not " + length + ".");
        }
    }

    private Buffer own(Memory memory, long length) {
        return new Buffer(this, new Block(memory, 0, length, () -> free(memory)), true);
    }

    void freeNow(Memory memory) {
        provider.free(memory);
    }

    /** Has the memory closed without waiting for that. Closing the transport closes all of it. */
    void free(Memory memory) {
        if (!closed) {
            platform.slowWork().execute(memory::close);
        }
    }

    /**
     * Accepts connections. Whoever reaches the TCP port may connect, unless {@link Handler#accepts} refuses.
     *
     * @param address any address of this host, which need not be on an RDMA port; port 0 picks a free one
     * @param handler hears of each endpoint that is accepted
     * @return the listener, which closes with the transport
     * @throws IOException if the address cannot be bound
     */
    public Listener listen(InetSocketAddress address, Handler handler) throws IOException {
        Objects.requireNonNull(handler, "handler");
        return serve(address, client -> members.onClient(client, handler));
    }

    synchronized Listener serve(InetSocketAddress address, Consumer<ControlChannel> onClient) throws IOException {
        requireOpen();
        Listener listener = new Listener(this, platform.network().listen(address, onClient));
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
    public CompletableFuture<Endpoint> connect(
            InetSocketAddress address, InetSocketAddress source, Handler handler, Duration timeout) {
        requireOpen();
        return members.connect(
                Objects.requireNonNull(address, "address"),
                Objects.requireNonNull(source, "source"),
                Objects.requireNonNull(handler, "handler"),
                Objects.requireNonNull(timeout, "timeout"));
    }

    /**
     * Does the work that is due, on a transport with {@linkplain TransportOptions#engines(int) no engines of its own}, and does not
     * wait. Handlers and the dependants of futures run in this call. Poll at least several times in each peer timeout, since
     * heartbeats go out here too.
     *
     * @return how much work there was, which is 0 if there was none
     * @throws IllegalStateException if the transport polls itself
     */
    public int poll() {
        return callerDriver().poll();
    }

    /**
     * Does what {@link #poll()} does, but waits for work. It spins, and then sleeps. An interrupt ends the wait, and stays set.
     *
     * @param timeout how long to wait
     * @return how much work there was, which is 0 if there was none in time
     * @throws IllegalStateException if the transport polls itself
     */
    public int poll(Duration timeout) {
        return callerDriver().poll(TimeUnit.NANOSECONDS.convert(timeout));
    }

    private synchronized Streams streams() {
        if (streams == null) {
            streams = new TransportStreams(this);
        }
        return streams;
    }

    private CallerDriver callerDriver() {
        if (platform.drivers().getFirst() instanceof CallerDriver driver) {
            return driver;
        }
        throw new IllegalStateException("This transport polls itself. To drive it, open it with engines(0).");
    }

    /** {@return what all its endpoints have done so far, including those that have ended} */
    public Statistics statistics() {
        return new Statistics(members.counts());
    }

    /** {@return how much is pinned now for the {@linkplain TransportOptions#memoryBudget(long) memory budget} and for kept messages} */
    public long pinnedBytes() {
        Host host = platform.host();
        return closed ? 0 : host.buffers.registeredBytes() + host.messages.registeredBytes();
    }

    /** Returns whether it was still open. */
    boolean forget(Listener listener) {
        return listeners.remove(listener);
    }

    void forget(BufferPool pool) {
        pools.remove(pool);
    }

    synchronized void requireOpen() {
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
     * @param timeout after this, the requests that are still pending fail. A driver that hangs adds about 75 s
     * @throws TransportException if messages may have been lost on those endpoints, or on earlier ones that were neither shut down
     *     nor closed. Everything is freed all the same
     */
    public void shutdown(Duration timeout) {
        shutdown(timeout, timeout);
    }

    private void shutdown(Duration timeout, Duration forHandlers) {
        synchronized (this) {
            if (closing) {
                return;
            }
            closing = true;
        }
        listeners.forEach(Listener::close);
        TransportException loss = members.close(timeout, forHandlers);
        closed = true;
        pools.forEach(BufferPool::close);
        platform.close().run();
        if (loss != null) {
            throw loss;
        }
    }

    /**
     * {@linkplain #shutdown Shuts down} within the peer timeout. After 10 s it gives up on a handler that stands still, and on an
     * absent peer that has all messages.
     *
     * @throws TransportException if a message may not have reached its peer
     */
    @Override
    public void close() {
        shutdown(options.peerTimeout(), Member.PATIENCE_OF_CLOSE);
    }

    @Override
    public String toString() {
        return "transport on "
                + String.join(", ", provider.nics().stream().map(Nic::name).toList());
    }
}
