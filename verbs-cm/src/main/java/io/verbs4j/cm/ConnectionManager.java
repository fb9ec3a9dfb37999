package io.verbs4j.cm;

import io.verbs4j.Device;
import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.runtime.Deadline;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Makes connections by IP address and port, and owns them and the devices that they use. One serves any number.
 * Thread-safe; waits can be interrupted, end when the thing waited on is closed, and hold no virtual thread's carrier.
 * In C this is {@code rdma_event_channel}.
 *
 * {@snippet :
 * try (ConnectionManager manager = ConnectionManager.open()) {
 *     Connection connection = manager.connect(new InetSocketAddress(host, 7471), Duration.ofSeconds(5));
 *     MemoryRegion message = connection.domain().allocate(64);
 *     connection.queuePair().send(1, message, 0, 64, SendFlags.SIGNALED);
 * }
 * }
 */
public final class ConnectionManager implements AutoCloseable {
    /** The kernel takes a step's timeout as an int of milliseconds. */
    private static final long LONGEST_STEP_MILLIS = 600_000;

    private static final int EADDRNOTAVAIL = 99;

    private final EventChannel channel = new EventChannel();
    private final ReentrantLock lock = new ReentrantLock();
    private final Map<String, Device> devices = new HashMap<>();
    private final Set<Connection> connections = new LinkedHashSet<>();
    private boolean closed;

    private ConnectionManager() {}

    /**
     * {@return a new manager, which the caller closes} In C this is {@code rdma_create_event_channel}.
     *
     * @throws io.verbs4j.LibraryUnavailableException if librdmacm cannot be loaded
     */
    public static ConnectionManager open() {
        return new ConnectionManager();
    }

    /**
     * Connects with the default queue pair, and no private data. In C this is {@code rdma_connect}.
     *
     * @param peer where the peer listens
     * @param timeout how long all steps may take together
     * @return the connection, ready for use
     * @throws ConnectionException if it fails; nothing is then left to close
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public Connection connect(InetSocketAddress peer, Duration timeout) throws InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        OutgoingConnection connection = resolve(peer, CmOptions.defaults(), deadline);
        try {
            connection.connect(new byte[0], deadline);
            return connection;
        } catch (RuntimeException | InterruptedException failure) {
            connection.close();
            throw failure;
        }
    }

    /**
     * Finds the device and the path to a peer, without contacting it. Then shape the queue pair, post receives, and
     * {@linkplain OutgoingConnection#connect connect}. In C this is {@code rdma_resolve_addr} and
     * {@code rdma_resolve_route}.
     *
     * @param peer where the peer listens
     * @param options the source address and the type of service
     * @param timeout how long it may take
     * @return the connection, not yet connected
     * @throws ConnectionException if it fails; nothing is then left to close
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public OutgoingConnection resolve(InetSocketAddress peer, CmOptions options, Duration timeout)
            throws InterruptedException {
        return resolve(peer, options, Deadline.after(timeout));
    }

    private OutgoingConnection resolve(InetSocketAddress peer, CmOptions options, Deadline deadline)
            throws InterruptedException {
        String name = SocketAddresses.text(peer);
        CmId id = channel.createId(name);
        try (Arena arena = Arena.ofConfined()) {
            long target = SocketAddresses.toNative(arena, peer).address();
            long source = options.source == null
                    ? 0
                    : SocketAddresses.toNative(arena, new InetSocketAddress(options.source, 0))
                            .address();
            id.setTypeOfService(options.typeOfService);
            NativeResult address = id.call(CmFunction.RESOLVE_ADDRESS, source, target, millisLeft(deadline));
            if (address.failed()) {
                throw new ConnectionException.NoAddress(address.function(), address.errno(), name);
            }
            id.expect(rdmacm_h.RDMA_CM_EVENT_ADDR_RESOLVED(), CmFunction.RESOLVE_ADDRESS, deadline);
            NativeResult route = id.call(CmFunction.RESOLVE_ROUTE, millisLeft(deadline));
            if (route.failed()) {
                throw new ConnectionException.NoRoute(route.function(), route.errno(), name);
            }
            id.expect(rdmacm_h.RDMA_CM_EVENT_ROUTE_RESOLVED(), CmFunction.RESOLVE_ROUTE, deadline);
            return adopt(() -> new OutgoingConnection(this, id));
        } catch (RuntimeException | InterruptedException failure) {
            id.close();
            throw failure;
        }
    }

    private static long millisLeft(Deadline deadline) {
        return Math.clamp(TimeUnit.NANOSECONDS.toMillis(deadline.nanosLeft()), 1, LONGEST_STEP_MILLIS);
    }

    /**
     * Listens with the default options. In C this is {@code rdma_bind_addr} and {@code rdma_listen}.
     *
     * @param address an RDMA interface's address, or the wildcard for all; port 0 picks a free one
     * @return the listener
     */
    public Listener listen(InetSocketAddress address) {
        return listen(address, CmOptions.defaults());
    }

    /**
     * Listens for connections. rdma_cm's ports are apart from TCP's, and anyone on the fabric may connect. In C this is
     * {@code rdma_bind_addr} and {@code rdma_listen}.
     *
     * @param address an RDMA interface's address, or the wildcard for all; port 0 picks a free one
     * @param options the backlog and the type of service
     * @return the listener
     */
    public Listener listen(InetSocketAddress address, CmOptions options) {
        String name = SocketAddresses.text(address);
        CmId id = channel.createId(name);
        try (Arena arena = Arena.ofConfined()) {
            id.setTypeOfService(options.typeOfService);
            long local = SocketAddresses.toNative(arena, address).address();
            NativeResult bound = id.call(CmFunction.BIND_ADDRESS, local);
            NativeResult result = bound.failed() ? bound : id.listen(options.backlog);
            CmFunction.check(
                    result,
                    result.failed() && portIsTaken(result.errno(), address)
                            ? "Something listens at " + name + " already: stop it, or choose another port."
                            : "Could not listen at " + name + ": give the address of an RDMA interface of this host.");
            return new Listener(this, id);
        } catch (RuntimeException failure) {
            id.close();
            throw failure;
        }
    }

    /**
     * If either of two clashing addresses is a wildcard, the kernel says EADDRNOTAVAIL, as it does for an address of
     * another host. Binding the address to any free port tells which it was.
     */
    private boolean portIsTaken(int errno, InetSocketAddress address) {
        if (errno != EADDRNOTAVAIL) {
            return errno == Errno.EADDRINUSE;
        }
        InetSocketAddress anyPort = new InetSocketAddress(address.getAddress(), 0);
        CmId probe = channel.createId(SocketAddresses.text(anyPort));
        try (Arena arena = Arena.ofConfined()) {
            long local = SocketAddresses.toNative(arena, anyPort).address();
            return !probe.call(CmFunction.BIND_ADDRESS, local).failed();
        } finally {
            probe.close();
        }
    }

    <C extends Connection> C adopt(Supplier<C> creation) {
        lock.lock();
        try {
            if (closed) {
                throw EventChannel.closedError();
            }
            C connection = creation.get();
            connections.add(connection);
            return connection;
        } finally {
            lock.unlock();
        }
    }

    /** Called inside {@link #adopt}. */
    Device device(String name) {
        return devices.computeIfAbsent(name, Device::open);
    }

    void forget(Connection connection) {
        lock.lock();
        try {
            connections.remove(connection);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Closes the listeners and connections, then the devices that it opened, with everything created from those. In C
     * this is {@code rdma_destroy_event_channel}.
     */
    @Override
    public void close() {
        List<Runnable> steps = new ArrayList<>();
        lock.lock();
        try {
            closed = true;
            steps.add(channel::close);
            connections.forEach(connection -> steps.add(connection::close));
            devices.values().forEach(device -> steps.add(device::close));
        } finally {
            lock.unlock();
        }
        Closing.all(steps);
    }
}
