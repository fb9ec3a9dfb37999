package io.verbs4j.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbs4j.AddressHandle;
import io.verbs4j.Gid;
import io.verbs4j.UdQueuePair;
import io.verbs4j.cm.rdmacm.ibv_ah_attr;
import io.verbs4j.cm.rdmacm.ibv_global_route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A {@link DatagramEndpoint}'s membership of a multicast group. Thread-safe. */
public final class MulticastGroup implements AutoCloseable {
    private final DatagramEndpoint endpoint;
    private final InetAddress address;
    private final CmId id;
    private final UdQueuePair queuePair;
    private final Gid gid;
    private final int lid;
    private final AddressHandle destination;

    MulticastGroup(DatagramEndpoint endpoint, InetAddress address, CmId id, UdQueuePair queuePair, CmEvent joined) {
        this.endpoint = endpoint;
        this.address = address;
        this.id = id;
        this.queuePair = queuePair;
        MemorySegment path = joined.destination.path();
        gid = Gid.fromBytes(ibv_global_route.dgid(ibv_ah_attr.grh(path)).toArray(JAVA_BYTE));
        lid = Short.toUnsignedInt(ibv_ah_attr.dlid(path));
        destination = DatagramEndpoint.handleFor(queuePair, joined);
        try {
            queuePair.attachMulticast(gid, lid);
        } catch (RuntimeException failure) {
            destination.close();
            throw failure;
        }
    }

    /** {@return the group's address} */
    public InetAddress address() {
        return address;
    }

    /** {@return where to send a datagram that every member gets} It closes with this membership. */
    public AddressHandle destination() {
        return destination;
    }

    /** Leaves the group. In C this is {@code rdma_leave_multicast}. */
    @Override
    public void close() {
        endpoint.leave(this);
    }

    void release() {
        try (Arena arena = Arena.ofConfined()) {
            queuePair.detachMulticast(gid, lid);
            id.call(
                    CmFunction.LEAVE_MULTICAST,
                    SocketAddresses.toNative(arena, new InetSocketAddress(address, 0))
                            .address());
        } catch (IllegalStateException | ConnectionException gone) {
            // The queue pair is closed, which detached it, or the identifier has ended. Closing that leaves the group
            // too.
        } finally {
            id.close();
            destination.close();
        }
    }

    @Override
    public String toString() {
        return id.peer;
    }
}
