package io.verbs4j.cm;

import io.verbs4j.Gid;
import io.verbs4j.LinkLayer;
import io.verbs4j.Port;
import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.runtime.Deadline;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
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

    private static final int EADDRNOTAVAIL = 99;

    final EventChannel channel = new EventChannel();
    private final ReentrantLock lock = new ReentrantLock();
    private final Devices devices = new Devices();

    /** The open connections and datagram endpoints, each with what closes it. */
    private final Map<Object, Runnable> children = new LinkedHashMap<>();

    private boolean closed;

    private ConnectionManager() {}

    /**
     * {@return a new manager, which the caller closes} In C this is {@code rdma_create_event_channel}.
     *
     * @throws io.verbs4j.LibraryUnavailableException if a library cannot be loaded, or the JVM denies native access
     * @throws io.verbs4j.NoSuchDeviceException if there is no RDMA device, with the likely reason
     */
    public static ConnectionManager open() {
        CmFunction.load();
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
        if (peer.getAddress() != null
                && (peer.getAddress().isLoopbackAddress() || peer.getAddress().isAnyLocalAddress())) {
            requireLoopback(peer, options, deadline);
        }
        CmId id = new Resolver(channel, rdmacm_h.RDMA_PS_TCP(), options, deadline).resolve(peer, true);
        try {
            return adopt(() -> new OutgoingConnection(this, id), Connection::close);
        } catch (RuntimeException failure) {
            id.close();
            throw failure;
        }
    }

    /** The kernel resolves a loopback address to any port, and on RoCE fails only later, with an error that names no cause. */
    private void requireLoopback(InetSocketAddress peer, CmOptions options, Deadline deadline)
            throws InterruptedException {
        CmId probe = new Resolver(channel, rdmacm_h.RDMA_PS_TCP(), options, deadline).resolve(peer, false);
        try {
            Port port = port(probe.binding().orElseThrow());
            Gid wanted = Gid.of(peer.getAddress());
            if (port.attributes().linkLayer() == LinkLayer.ETHERNET
                    && port.gids().stream().noneMatch(entry -> entry.gid().equals(wanted))) {
                throw new ConnectionException.NoAddress(
                        CmFunction.RESOLVE_ADDRESS.symbol.name,
                        "RoCE cannot connect to " + probe.peer
                                + ", since no port has that address. To reach this host, give the address of its RDMA interface"
                                + port.preferredGid()
                                        .map(entry -> ", such as " + entry.gid())
                                        .orElse("") + ".");
            }
        } finally {
            probe.close();
        }
    }

    /**
     * Finds the port that has a local IP address, so that a server can register its memory before any client arrives. In C
     * this is {@code rdma_bind_addr}.
     *
     * @param address the address of an RDMA interface of this host
     * @return the port, of the device that this manager's connections through that address use
     * @throws ConnectionException.NoAddress if no RDMA device has the address
     */
    public Port portOf(InetAddress address) {
        CmId probe = channel.createId(address.getHostAddress(), rdmacm_h.RDMA_PS_TCP());
        try {
            return port(bindToDevice(probe, new InetSocketAddress(address, 0)));
        } finally {
            probe.close();
        }
    }

    private static CmId.Binding bindToDevice(CmId id, InetSocketAddress address) {
        NativeResult bound = id.bind(address);
        if (bound.errno() == Errno.EADDRINUSE) {
            CmFunction.check(bound, portTaken(address));
        }
        return id.binding()
                .filter(_ -> !bound.failed())
                .orElseThrow(
                        () -> new ConnectionException.NoAddress(
                                bound.function(),
                                "No RDMA device of this host has the address " + address.getHostString()
                                        + ". Give that of an RDMA interface (IPoIB on InfiniBand), and not a wildcard or loopback."));
    }

    private static String portTaken(InetSocketAddress address) {
        return "Something listens at " + SocketAddresses.text(address) + " already: stop it, or choose another port.";
    }

    /**
     * Opens an endpoint for datagrams and multicast. In C this is {@code rdma_create_id} with {@code RDMA_PS_UDP}.
     *
     * @param address an RDMA interface's address; port 0 picks a free one
     * @return the endpoint, which needs a queue pair next
     * @throws ConnectionException.NoAddress if no RDMA device has the address
     */
    public DatagramEndpoint openDatagramEndpoint(InetSocketAddress address) {
        CmId id = channel.createId(SocketAddresses.text(address), rdmacm_h.RDMA_PS_UDP());
        try {
            CmId.Binding binding = bindToDevice(id, address);
            return adopt(() -> new DatagramEndpoint(this, id, binding), DatagramEndpoint::close);
        } catch (RuntimeException failure) {
            id.close();
            throw failure;
        }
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
        CmId id = channel.createId(name, rdmacm_h.RDMA_PS_TCP());
        try {
            id.setTypeOfService(options.typeOfService);
            NativeResult bound = id.bind(address);
            NativeResult result = bound.failed() ? bound : id.listen(options.backlog);
            CmFunction.check(
                    result,
                    result.failed() && portIsTaken(result.errno(), address)
                            ? portTaken(address)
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
        CmId probe = channel.createId(SocketAddresses.text(anyPort), rdmacm_h.RDMA_PS_TCP());
        try {
            return !probe.bind(anyPort).failed();
        } finally {
            probe.close();
        }
    }

    <C> C adopt(Supplier<C> creation, Consumer<C> close) {
        return whileOpen(() -> {
            C child = creation.get();
            children.put(child, () -> close.accept(child));
            return child;
        });
    }

    Port port(CmId.Binding binding) {
        return whileOpen(() -> devices.get(binding.device()).port(binding.port()));
    }

    private <T> T whileOpen(Supplier<T> action) {
        lock.lock();
        try {
            if (closed) {
                throw EventChannel.closedError();
            }
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    void forget(Object child) {
        lock.lock();
        try {
            children.remove(child);
            devices.closeUnused();
        } finally {
            lock.unlock();
        }
    }

    /**
     * Closes the listeners, connections and datagram endpoints, then the devices that it opened, with everything created
     * from those. In C this is {@code rdma_destroy_event_channel}.
     */
    @Override
    public void close() {
        List<Runnable> steps = new ArrayList<>();
        lock.lock();
        try {
            closed = true;
            steps.add(channel::close);
            steps.addAll(children.values());
            devices.all().forEach(device -> steps.add(device::close));
        } finally {
            lock.unlock();
        }
        Closing.all(steps);
    }

    @Override
    public String toString() {
        lock.lock();
        try {
            return "connection manager"
                    + (closed ? " (closed)" : " with " + children.size() + " connection(s) and endpoint(s)");
        } finally {
            lock.unlock();
        }
    }
}
