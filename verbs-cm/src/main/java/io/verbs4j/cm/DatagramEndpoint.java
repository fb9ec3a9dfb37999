package io.verbs4j.cm;

import io.verbs4j.AddressHandle;
import io.verbs4j.LinkLayer;
import io.verbs4j.Port;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.UdQueuePair;
import io.verbs4j.cm.rdmacm.rdma_conn_param;
import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.internal.runtime.Deadline;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A datagram queue pair that peers find by IP address and port, and that can join multicast groups. It talks to
 * rdma-core's {@code udaddy} and {@code mckey}. Thread-safe. In C this is {@code rdma_cm_id} with {@code RDMA_PS_UDP}.
 *
 * {@snippet :
 * DatagramEndpoint endpoint = manager.openDatagramEndpoint(new InetSocketAddress(localAddress, 0));
 * UdQueuePair queuePair = endpoint.createQueuePair(domain, QpOptions.on(endpoint.port()).completions(queue));
 * MulticastGroup group = endpoint.join(InetAddress.getByName("239.1.1.1"), timeout);
 * queuePair.send(1, message, 0, 64, group.destination(), SendFlags.SIGNALED);
 * }
 */
public final class DatagramEndpoint implements AutoCloseable {
    private static final int BACKLOG = 1024;

    private final ConnectionManager manager;
    private final CmId id;
    private final CmId.Binding binding;
    private final Port port;
    private final ReentrantLock lock = new ReentrantLock();
    private final Map<InetAddress, MulticastGroup> groups = new HashMap<>();
    private @Nullable UdQueuePair queuePair;
    private boolean closed;

    DatagramEndpoint(ConnectionManager manager, CmId id, CmId.Binding binding) {
        this.manager = manager;
        this.id = id;
        this.binding = binding;
        port = manager.port(binding);
    }

    /** {@return the port that has its address} Its device belongs to the manager. */
    public Port port() {
        return port;
    }

    /** {@return where peers find it, with the port number that was picked} In C this is {@code rdma_get_local_addr}. */
    public InetSocketAddress address() {
        return binding.local();
    }

    /**
     * Creates the queue pair, and from then on tells its number to every peer that asks. In C this is {@code rdma_create_qp}
     * and {@code rdma_listen}.
     *
     * @param domain a domain of {@link #port()}'s device
     * @param options on that port, with a completion queue; the queue key and the partition are rdma_cm's
     * @return the queue pair, ready for use, which closes with the endpoint
     * @throws IllegalStateException if the endpoint has one
     */
    public UdQueuePair createQueuePair(ProtectionDomain domain, QpOptions options) {
        Resources.requireSamePort(port, options.port());
        QpOptions agreed = asAgreed(options);
        return whileOpen(() -> {
            if (queuePair != null) {
                throw new IllegalStateException("The datagram endpoint has a queue pair already.");
            }
            UdQueuePair created = domain.createUdQueuePair(agreed);
            try {
                id.answerRequestsWith(request -> announce(request, created.number()));
                CmFunction.check(id.listen(BACKLOG), "Could not listen at " + id.peer + ": see the kernel log.");
            } catch (RuntimeException failure) {
                created.close();
                throw failure;
            }
            queuePair = created;
            return created;
        });
    }

    private QpOptions asAgreed(QpOptions options) {
        boolean partitioned = port.attributes().linkLayer() == LinkLayer.INFINIBAND;
        QpOptions agreed = (partitioned ? options.partitionKey(binding.partitionKey()) : options.partitionKeyIndex(0))
                .queueKey(rdmacm_h.RDMA_UDP_QKEY());
        boolean otherKey = options.queueKey() != agreed.queueKey()
                && options.queueKey() != QpOptions.on(port).queueKey();
        if (otherKey
                || (options.partitionKeyIndex() != 0 && options.partitionKeyIndex() != agreed.partitionKeyIndex())) {
            throw new IllegalArgumentException(
                    "rdma_cm sets the queue key and the partition of its datagrams. For others, create the queue pair from the domain, and exchange addresses by hand.");
        }
        return options.gidIndex().isPresent() || !port.attributes().requiresGid()
                ? agreed
                : port.preferredGid(address().getAddress())
                        .map(entry -> agreed.gidIndex(entry.index()))
                        .orElse(agreed);
    }

    /** A peer whose answer is lost asks again. */
    private static void announce(CmId request, int number) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = rdma_conn_param.allocate(arena);
            rdma_conn_param.qp_num(answer, number);
            request.call(CmFunction.ACCEPT, answer.address());
        }
    }

    /**
     * Asks a peer for its queue pair, and works out the path to it. In C this is {@code rdma_connect}.
     *
     * @param peer the {@link #address()} of the peer's endpoint
     * @param timeout how long it may take
     * @return the handle, which closes with the protection domain
     * @throws ConnectionException if the peer cannot be reached, or has no endpoint there
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public AddressHandle resolve(InetSocketAddress peer, Duration timeout) throws InterruptedException {
        UdQueuePair own = whileOpen(this::requireQueuePair);
        Deadline deadline = Deadline.after(timeout);
        CmId question = resolver(deadline).resolve(peer, true);
        try (Arena arena = Arena.ofConfined()) {
            CmFunction.check(
                    question.call(
                            CmFunction.CONNECT, rdma_conn_param.allocate(arena).address()),
                    "Could not ask " + question.peer + " for its queue pair: see the kernel log.");
            return handleFor(own, question.expect(rdmacm_h.RDMA_CM_EVENT_ESTABLISHED(), CmFunction.CONNECT, deadline));
        } finally {
            question.close();
        }
    }

    /**
     * Joins a multicast group, whose datagrams the queue pair then receives. In C this is {@code rdma_join_multicast}.
     *
     * @param group an IP multicast address
     * @param timeout how long it may take
     * @return the membership, which closes with the endpoint
     * @throws IllegalStateException if the endpoint is in that group already
     * @throws ConnectionException if the fabric refuses
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public MulticastGroup join(InetAddress group, Duration timeout) throws InterruptedException {
        if (!group.isMulticastAddress()) {
            throw new IllegalArgumentException(
                    group.getHostAddress() + " is not a multicast address. Choose one such as 239.1.1.1.");
        }
        UdQueuePair own = whileOpen(this::requireQueuePair);
        // Each group has an identifier of its own, so that one group's failure does not end the others.
        CmId member = manager.channel.createId("the multicast group " + group.getHostAddress(), rdmacm_h.RDMA_PS_UDP());
        try (Arena arena = Arena.ofConfined()) {
            CmFunction.check(
                    member.bind(new InetSocketAddress(address().getAddress(), 0)),
                    "Check that this host still has the address " + address().getHostString() + ".");
            CmFunction.check(
                    member.call(
                            CmFunction.JOIN_MULTICAST,
                            SocketAddresses.toNative(arena, new InetSocketAddress(group, 0))
                                    .address(),
                            0),
                    "Could not join " + member.peer
                            + ": check that the interface is up, and that the group is of the same IP version.");
            CmEvent joined = member.expect(
                    rdmacm_h.RDMA_CM_EVENT_MULTICAST_JOIN(), CmFunction.JOIN_MULTICAST, Deadline.after(timeout));
            return whileOpen(() -> {
                if (groups.containsKey(group)) {
                    throw new IllegalStateException("The endpoint is in " + member.peer + " already.");
                }
                MulticastGroup membership = new MulticastGroup(this, group, member, own, joined);
                groups.put(group, membership);
                return membership;
            });
        } catch (RuntimeException | InterruptedException failure) {
            member.close();
            throw failure;
        }
    }

    private Resolver resolver(Deadline deadline) {
        return new Resolver(
                manager.channel,
                rdmacm_h.RDMA_PS_UDP(),
                CmOptions.defaults().source(address().getAddress()),
                deadline);
    }

    static AddressHandle handleFor(UdQueuePair queuePair, CmEvent event) {
        return queuePair.unsafeCreateAddressHandle(
                event.destination.path(), event.destination.number(), event.destination.queueKey());
    }

    private UdQueuePair requireQueuePair() {
        if (queuePair == null) {
            throw new IllegalStateException("The datagram endpoint has no queue pair: call createQueuePair first.");
        }
        return queuePair;
    }

    private <T> T whileOpen(Supplier<T> action) {
        lock.lock();
        try {
            if (closed) {
                throw new IllegalStateException("The datagram endpoint is closed, directly or by closing its manager.");
            }
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    void leave(MulticastGroup group) {
        lock.lock();
        try {
            if (groups.remove(group.address(), group)) {
                group.release();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Leaves its groups, stops answering peers, and closes the queue pair. In C this is {@code rdma_destroy_id}. */
    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
            id.close();
            List.copyOf(groups.values()).forEach(this::leave);
            if (queuePair != null) {
                queuePair.close();
            }
        } finally {
            lock.unlock();
        }
        manager.forget(this);
    }

    @Override
    public String toString() {
        return "datagram endpoint at " + SocketAddresses.text(address());
    }
}
