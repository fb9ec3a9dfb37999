package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_ah_attr;
import io.verbs4j.internal.ibverbs.ibv_gid;
import io.verbs4j.internal.provider.WorkCompletions;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.Arguments;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Exchanges datagrams of one packet with any number of peers. A datagram may be lost or overtaken, and is dropped if no
 * receive is posted. Its send completes once it is on the wire. In C this is {@code IBV_QPT_UD}.
 */
public final class UdQueuePair extends QueuePair {
    /** The room that each receive needs before the payload, for the sender's address. In C this is {@code ibv_grh}. */
    public static final int HEADER_BYTES = 40;

    private record Group(Gid gid, int lid) {}

    /** Guarded by the resource's lock. */
    private final Set<Group> groups = new HashSet<>();

    UdQueuePair(ProtectionDomain domain, QpOptions options) {
        super(domain, options, Transport.UD);
        domain.queues.datagramQueues.add(sends);
    }

    /**
     * Makes the queue pair ready again after a {@link #reset()}. A new one is ready already. In C this is
     * {@code ibv_modify_qp}.
     */
    public void activate() {
        activateWithoutPeer();
    }

    /**
     * Works out the path to a peer, from this queue pair's port and GID. In C this is {@code ibv_create_ah}.
     *
     * @param peer the peer's {@link #localAddress()}
     * @return the handle, which closes with the protection domain
     */
    public AddressHandle createAddressHandle(QpAddress peer) {
        return AddressHandle.toPeer(this, peer);
    }

    /**
     * Creates an address handle from a path that something else has worked out, such as rdma_cm. In C this is
     * {@code ibv_create_ah}.
     *
     * @param path the bytes of an {@code ibv_ah_attr}; <b>a provider may crash on values that it does not expect</b>
     * @param number the peer's queue pair, or 0xffffff for a multicast group
     * @param queueKey the peer's queue key
     * @return the handle, which closes with the protection domain
     */
    public AddressHandle unsafeCreateAddressHandle(MemorySegment path, int number, int queueKey) {
        try (Arena arena = Arena.ofConfined()) {
            return AddressHandle.create(
                    this,
                    ibv_ah_attr.allocate(arena).copyFrom(path),
                    number,
                    queueKey,
                    errno -> "Check that the path starts at " + stateMachine.options().port + ".");
        }
    }

    /**
     * Has the queue pair receive a multicast group's datagrams that reach its port. The port must also join the group, which
     * verbs-cm's {@code DatagramEndpoint.join} does as well. In C this is {@code ibv_attach_mcast}.
     *
     * @param group the group's GID
     * @param lid the group's LID; 0 on Ethernet
     */
    public void attachMulticast(Gid group, int lid) {
        Group attached = new Group(group, Arguments.inRange("The LID", lid, 0, 0xffff));
        resource.run(() -> {
            if (!groups.contains(attached)) {
                Failures.check(
                        call(NativeFunction.ATTACH_MCAST, attached),
                        "Check that " + group + " and LID " + lid + " are a multicast group's.");
                groups.add(attached);
            }
        });
    }

    /**
     * Undoes {@link #attachMulticast}, as closing the queue pair also does. In C this is {@code ibv_detach_mcast}.
     *
     * @param group the group's GID
     * @param lid the group's LID
     */
    public void detachMulticast(Gid group, int lid) {
        resource.run(() -> detach(new Group(group, lid)));
    }

    private void detach(Group group) {
        if (groups.contains(group)) {
            domain.device.checkDestroyed(call(NativeFunction.DETACH_MCAST, group));
            groups.remove(group);
        }
    }

    private NativeResult call(NativeFunction function, Group group) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment gid = ibv_gid.allocate(arena)
                    .copyFrom(MemorySegment.ofArray(group.gid().toBytes()));
            return function.call(handle, gid.address(), group.lid());
        }
    }

    @Override
    void beforeDestroy() {
        List.copyOf(groups).forEach(this::detach);
    }

    /**
     * Works out the path back to a datagram's sender. In C this is {@code ibv_create_ah_from_wc}.
     *
     * @param received the cursor, at the datagram's completion
     * @param buffer the region that it was received into
     * @param offset where its receive, and so its header, starts there
     * @return the handle, which closes with the protection domain
     */
    public AddressHandle createReplyHandle(Completions received, MemoryRegion buffer, long offset) {
        QpOptions options = stateMachine.options();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment header = arena.allocate(HEADER_BYTES, Long.BYTES)
                    .copyFrom(buffer.segment().asSlice(offset, HEADER_BYTES));
            MemorySegment completion =
                    WorkCompletions.ofReceive(arena, received.receiveFlags(), received.receivePath());
            return resource.get(() -> {
                long created = Failures.check(
                        NativeFunction.CREATE_AH_FROM_WC.call(
                                domain.handle, completion.address(), header.address(), options.port.number()),
                        "Check that the offset is that of the datagram's receive, and its header is unchanged.");
                return new AddressHandle(domain, created, received.senderNumber(), options.queueKey);
            });
        }
    }

    /**
     * Posts a datagram. Unless it is inline, leave the local bytes alone until it completes. In C this is
     * {@code ibv_post_send} with {@code IBV_WR_SEND}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most the MTU of {@link QueuePair#localAddress()}
     * @param destination who gets it
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean send(
            long id, MemoryRegion local, long localOffset, int length, AddressHandle destination, SendFlags flags) {
        sends.requireSameDomain(destination.domain, "address handle");
        int command = WorkRequestBits.SEND | WorkRequestBits.DATAGRAM | flags.bits;
        return sends.postWithOperands(command, id, local, localOffset, length, 0, 0, 0, 0, destination);
    }

    /**
     * Posts a {@linkplain #send datagram} with a number beside its bytes. In C this is {@code ibv_post_send} with
     * {@code IBV_WR_SEND_WITH_IMM}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most the MTU of {@link QueuePair#localAddress()}
     * @param destination who gets it
     * @param immediate any number; the peer's receive returns it
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean sendWithImmediate(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            AddressHandle destination,
            int immediate,
            SendFlags flags) {
        sends.requireSameDomain(destination.domain, "address handle");
        int command = WorkRequestBits.SEND_WITH_IMMEDIATE | WorkRequestBits.DATAGRAM | flags.bits;
        int tag = WorkRequestBits.swapToOrFromWire(immediate);
        return sends.postWithOperands(command, id, local, localOffset, length, 0, 0, tag, 0, destination);
    }

    /**
     * Creates a reusable list of datagrams for this queue pair.
     *
     * @param capacity how many it holds, from 1 to {@link #sendDepth()}
     * @return the empty batch
     */
    public UdSendBatch newSendBatch(int capacity) {
        return resource.get(() -> new UdSendBatch(sends, capacity));
    }

    /** Providers read a datagram's address even if they will only flush it. */
    @Override
    AddressHandle markerDestination() {
        return createAddressHandle(localAddress());
    }
}
