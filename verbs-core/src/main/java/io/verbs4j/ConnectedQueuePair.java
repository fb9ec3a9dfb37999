package io.verbs4j;

import io.verbs4j.internal.provider.WorkRequestBits;
import java.util.Optional;

/**
 * One end of a connection. Give the peer {@link #localAddress()}, {@link #connect} to the peer's, and post, singly or
 * through a batch.
 */
public abstract sealed class ConnectedQueuePair extends QueuePair permits RcQueuePair, UcQueuePair {
    private int peerReads;

    ConnectedQueuePair(ProtectionDomain domain, QpOptions options, Transport transport) {
        super(domain, options, transport);
    }

    /**
     * Takes the queue pair to {@link QpState#READY_TO_SEND}, from {@code RESET} or {@code INIT}. Post only once the
     * peer has connected too. In C this is {@code ibv_modify_qp}.
     *
     * @param peer the peer's {@link #localAddress()}
     */
    public void connect(QpAddress peer) {
        resource.run(() -> {
            initIfReset();
            moveToReadyToReceive(peer);
            moveToReadyToSend();
        });
    }

    /**
     * {@return the vendor's options that the queue pair offers, or those that it uses once it has connected with the peer's}
     * It is empty if the device has none. In C this is {@code ibv_query_ece}.
     */
    public Optional<Ece> ece() {
        return resource.get(() -> Ece.query(handle));
    }

    /**
     * Has the next step of {@link #connect} use only those of the vendor's options that the peer has too. One side calls this
     * with the other's {@link #ece()}, connects, and sends back its own, with which the other does the same. In C this is
     * {@code ibv_set_ece}.
     *
     * @param peer the peer's options; those of another vendor count as none
     */
    public void acceptEce(Ece peer) {
        resource.run(() -> {
            initIfReset();
            Ece.query(handle)
                    .ifPresent(own -> new Ece(own.vendorId(), own.vendorId() == peer.vendorId() ? peer.options() : 0)
                            .applyTo(handle));
        });
    }

    /**
     * Takes the first step of {@link #connect}, after which receives can be posted. In C this is {@code ibv_modify_qp}
     * with {@code IBV_QPS_INIT}.
     */
    public void moveToInit() {
        step(QpState.INIT, stateMachine::toInit);
    }

    /**
     * Takes the second step of {@link #connect}, after which the peer can send, read and write. In C this is
     * {@code ibv_modify_qp} with {@code IBV_QPS_RTR}.
     *
     * @param peer the peer's {@link #localAddress()}
     */
    public void moveToReadyToReceive(QpAddress peer) {
        step(QpState.READY_TO_RECEIVE, () -> {
            stateMachine.toReadyToReceive(localAddress(), peer);
            peerReads = peer.incomingReads();
        });
    }

    /**
     * Takes the last step of {@link #connect}, after which requests can be posted. In C this is {@code ibv_modify_qp}
     * with {@code IBV_QPS_RTS}.
     */
    public void moveToReadyToSend() {
        step(
                QpState.READY_TO_SEND,
                () -> stateMachine.toReadyToSend(localAddress().firstPsn(), peerReads));
    }

    /**
     * Posts an RDMA write. Unless it is inline, leave the local bytes alone until it completes. In C this is
     * {@code ibv_post_send} with {@code IBV_WR_RDMA_WRITE}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param remote the destination
     * @param remoteOffset where the bytes start in it
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean write(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            RemoteRegion remote,
            long remoteOffset,
            SendFlags flags) {
        long address = WorkQueue.remoteAddress(remote, remoteOffset, length);
        return sends.postPlain(
                WorkRequestBits.WRITE | flags.bits, id, local, localOffset, length, address, remote.key());
    }

    /**
     * Posts a {@linkplain #write write} that also completes one of the peer's receives, once the bytes are in place. In
     * C this is {@code ibv_post_send} with {@code IBV_WR_RDMA_WRITE_WITH_IMM}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param remote the destination
     * @param remoteOffset where the bytes start in it
     * @param immediate any number; the peer's receive returns it
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean writeWithImmediate(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            RemoteRegion remote,
            long remoteOffset,
            int immediate,
            SendFlags flags) {
        long address = WorkQueue.remoteAddress(remote, remoteOffset, length);
        int command = WorkRequestBits.WRITE_WITH_IMMEDIATE | flags.bits;
        int tag = WorkRequestBits.swapToOrFromWire(immediate);
        return sends.postWithOperands(command, id, local, localOffset, length, address, remote.key(), tag, 0, null);
    }

    /**
     * Posts a message for the peer's next receive. Unless it is inline, leave the local bytes alone until it completes.
     * In C this is {@code ibv_post_send} with {@code IBV_WR_SEND}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean send(long id, MemoryRegion local, long localOffset, int length, SendFlags flags) {
        return sends.postPlain(WorkRequestBits.SEND | flags.bits, id, local, localOffset, length, 0, 0);
    }

    /**
     * Posts a {@linkplain #send send} with a number beside its bytes. In C this is {@code ibv_post_send} with
     * {@code IBV_WR_SEND_WITH_IMM}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param immediate any number; the peer's receive returns it
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean sendWithImmediate(
            long id, MemoryRegion local, long localOffset, int length, int immediate, SendFlags flags) {
        int command = WorkRequestBits.SEND_WITH_IMMEDIATE | flags.bits;
        int tag = WorkRequestBits.swapToOrFromWire(immediate);
        return sends.postWithOperands(command, id, local, localOffset, length, 0, 0, tag, 0, null);
    }

    /**
     * Posts the binding of a window to part of a region, under a new key that only this connection's peer can use. In C
     * this is {@code ibv_post_send} with {@code IBV_WR_BIND_MW}.
     *
     * @param id any number; the completion returns it
     * @param window a new or invalidated window of the queue pair's protection domain
     * @param region a region of that domain which allows {@link Access#WINDOW_BIND}
     * @param offset where the window starts in it
     * @param length the window's size in bytes
     * @param flags how to post it
     * @param access the remote operations that the window allows, whatever the region does
     * @return false if the queue is full
     */
    public boolean bind(
            long id,
            MemoryWindow window,
            MemoryRegion region,
            long offset,
            long length,
            SendFlags flags,
            Access... access) {
        return window.bind(sends, id, region, offset, length, flags.bits, Access.flags(access));
    }

    /**
     * Posts the revoking of a window's key. In C this is {@code ibv_post_send} with {@code IBV_WR_LOCAL_INV}.
     *
     * @param id any number; the completion returns it
     * @param window a window that is bound through this queue pair
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean invalidate(long id, MemoryWindow window, SendFlags flags) {
        return window.invalidate(sends, id, flags.bits);
    }

    /**
     * Creates a reusable list of requests for this queue pair.
     *
     * @param capacity how many requests it holds, from 1 to {@link #sendDepth()}
     * @return the empty batch
     */
    public abstract ConnectedSendBatch newSendBatch(int capacity);
}
