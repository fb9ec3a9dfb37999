package io.verbs4j;

import io.verbs4j.internal.provider.EfaQueues;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.Deadline;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * The queue pair of AWS's Elastic Fabric Adapter (EFA), which exchanges scalable reliable datagrams (SRD) with any number of peers. In C this is
 * {@code EFADV_QP_DRIVER_TYPE_SRD}.
 *
 * <p>Each request arrives once, or fails. <b>Requests arrive and complete in any order</b>, and so every one has a completion. A peer's error
 * fails only that request. A receive has no header. Reads and writes throw {@link UnsupportedVerbException} unless the device
 * {@linkplain DeviceAttributes#supportsReads() has them}.
 *
 * <p>Once it is {@linkplain #moveToError() stopped}, posting throws {@link IllegalStateException}. Closing and resetting first flush what is
 * outstanding, so those completions can still be polled.
 */
public final class SrdQueuePair extends QueuePair {
    /** How long a flush may bring no completion before a close or a reset gives up on it. */
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    /** A close waits only this long on a device that has just failed to flush, so that closing many does not take minutes. */
    private static final Duration SHORT_PATIENCE = Duration.ofMillis(20);

    private static final long PAUSE_NANOS = 50_000;

    private final EfaQueues queues = Objects.requireNonNull(status.srd);
    private final int maxSendBytes;

    SrdQueuePair(ProtectionDomain domain, QpOptions options) {
        super(domain, options, Transport.SRD);
        maxSendBytes = (int) port.maxMessageSize();
        domain.queues.datagramQueues.add(sends);
    }

    /** Makes the queue pair ready again after a {@link #reset()}. A new one is ready already. In C this is {@code ibv_modify_qp}. */
    public void activate() {
        activateWithoutPeer();
    }

    /**
     * Works out the path to a peer. The handle also lets that peer's device read and write this domain's regions. In C this is
     * {@code ibv_create_ah}.
     *
     * @param peer the peer's {@link #localAddress()}
     * @return the handle, which closes with the protection domain
     */
    public AddressHandle createAddressHandle(QpAddress peer) {
        return AddressHandle.toPeer(this, peer);
    }

    /**
     * Posts a message of one packet. Leave the local bytes alone until it completes, unless they are at most {@link #maxInline()} bytes of
     * ordinary host memory, which are copied at once. In C this is {@code ibv_wr_send}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param destination the peer
     * @return false if the queue is full
     */
    public boolean send(long id, MemoryRegion local, long localOffset, int length, AddressHandle destination) {
        return postMessage(WorkRequestBits.SEND, id, local, localOffset, length, destination, 0);
    }

    /**
     * Posts a {@linkplain #send message} with a number beside its bytes. In C this is {@code ibv_wr_send_imm}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param destination the peer
     * @param immediate any number; the peer's receive returns it
     * @return false if the queue is full
     */
    public boolean sendWithImmediate(
            long id, MemoryRegion local, long localOffset, int length, AddressHandle destination, int immediate) {
        return postMessage(WorkRequestBits.SEND_WITH_IMMEDIATE, id, local, localOffset, length, destination, immediate);
    }

    /**
     * Posts a read of the peer's memory. The peer's domain must have an address handle for this device. In C this is {@code ibv_wr_rdma_read}.
     *
     * @param id any number; the completion returns it
     * @param local the destination, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link SrdAttributes#maxTransferBytes()}
     * @param destination the peer
     * @param remote the source
     * @param remoteOffset where the bytes start in it
     * @return false if the queue is full
     */
    public boolean read(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            AddressHandle destination,
            RemoteRegion remote,
            long remoteOffset) {
        return postTransfer(WorkRequestBits.READ, id, local, localOffset, length, destination, remote, remoteOffset, 0);
    }

    /**
     * Posts a write to the peer's memory. Its bytes land in any order. The peer's domain must have an address handle for this device. In C this is {@code ibv_wr_rdma_write}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link SrdAttributes#maxTransferBytes()}
     * @param destination the peer
     * @param remote the destination
     * @param remoteOffset where the bytes start in it
     * @return false if the queue is full
     */
    public boolean write(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            AddressHandle destination,
            RemoteRegion remote,
            long remoteOffset) {
        return postTransfer(
                WorkRequestBits.WRITE, id, local, localOffset, length, destination, remote, remoteOffset, 0);
    }

    /**
     * Posts a {@linkplain #write write} that completes a receive of the peer once all its bytes have landed. That says nothing of other writes. In C this is {@code ibv_wr_rdma_write_imm}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link SrdAttributes#maxTransferBytes()}
     * @param destination the peer
     * @param remote the destination
     * @param remoteOffset where the bytes start in it
     * @param immediate any number; the peer's receive returns it
     * @return false if the queue is full
     */
    public boolean writeWithImmediate(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            AddressHandle destination,
            RemoteRegion remote,
            long remoteOffset,
            int immediate) {
        return postTransfer(
                WorkRequestBits.WRITE_WITH_IMMEDIATE,
                id,
                local,
                localOffset,
                length,
                destination,
                remote,
                remoteOffset,
                immediate);
    }

    private boolean postMessage(
            int operation,
            long id,
            MemoryRegion local,
            long offset,
            int length,
            AddressHandle destination,
            int immediate) {
        sends.requireSameDomain(destination.domain, "address handle");
        int command = messageCommand(operation, local, length) | WorkRequestBits.DATAGRAM;
        return sends.postWithOperands(
                command, id, local, offset, length, 0, 0, WorkRequestBits.swapToOrFromWire(immediate), 0, destination);
    }

    private boolean postTransfer(
            int operation,
            long id,
            MemoryRegion local,
            long offset,
            int length,
            AddressHandle destination,
            RemoteRegion remote,
            long remoteOffset,
            int immediate) {
        sends.requireSameDomain(destination.domain, "address handle");
        long address = WorkQueue.remoteAddress(remote, remoteOffset, length);
        return sends.postWithOperands(
                operation | WorkRequestBits.DATAGRAM,
                id,
                local,
                offset,
                length,
                address,
                remote.key(),
                WorkRequestBits.swapToOrFromWire(immediate),
                0,
                destination);
    }

    /** Checks a message's length, and makes it inline if it can be. */
    int messageCommand(int operation, MemoryRegion local, int length) {
        requireOnePacket(length);
        return length > 0 && length <= sends.limits.inline()
                ? operation | (WorkRequestBits.INLINE & ~local.refuses)
                : operation;
    }

    void requireOnePacket(long length) {
        if (length > maxSendBytes) {
            throw new IllegalArgumentException("A send on EFA is one packet of at most " + maxSendBytes + " bytes, not "
                    + length + ": split it, or have the peer read it.");
        }
    }

    /**
     * Creates a reusable list of requests for this queue pair.
     *
     * @param capacity how many it holds, from 1 to {@link #sendDepth()}
     * @return the empty batch
     */
    public SrdSendBatch newSendBatch(int capacity) {
        return resource.get(() -> new SrdSendBatch(this, capacity));
    }

    /** {@inheritDoc} A request that the peer has refused, or a receive that was too short, is no failure of the queue pair. */
    @Override
    public Optional<VerbsException> failure() {
        return super.failure().filter(_ -> !isWorking());
    }

    private boolean isWorking() {
        try {
            return state() == QpState.READY_TO_SEND;
        } catch (IllegalStateException | VerbsException closedOrGone) {
            return false;
        }
    }

    /** The provider refuses every post in the error state, so there are no markers. But all that is outstanding has been counted. */
    @Override
    void planFlush(Flush flush, boolean sharedReceivesToo) {
        flush.addCondition(() -> queues.outstanding() == 0);
    }

    @Override
    public void moveToError() {
        resource.run(() -> {
            if (reached != QpState.RESET) {
                sends.shut();
                receives.shut();
            }
            super.moveToError();
        });
    }

    /**
     * {@inheritDoc}
     *
     * @throws VerbsException if the device does not flush the outstanding requests. The queue pair then stays stopped
     */
    @Override
    public void reset() {
        resource.run(() -> {
            moveToError();
            if (!awaitFlush(PATIENCE)) {
                throw new VerbsException(
                        "ibv_modify_qp",
                        0,
                        domain.device + " has not flushed " + queues.outstanding()
                                + " requests, and the provider would confuse them with later ones. Close the queue pair, and create another.");
            }
            super.reset();
        });
    }

    /**
     * The provider leaves a destroyed queue pair's completions in their queue. It takes them for those of the next queue pair with that
     * number, and then writes outside its arrays. So they are polled first. If some have not come, their queue takes no new queue pair.
     */
    @Override
    void destroy() {
        boolean flushed = false;
        try {
            moveToError();
            boolean hadRequests = queues.outstanding() > 0;
            flushed = awaitFlush(domain.device.flushesLate ? SHORT_PATIENCE : PATIENCE);
            if (hadRequests) {
                domain.device.flushesLate = !flushed;
            }
        } catch (VerbsException deviceHasGone) {
            // Destroying it will tell.
        }
        synchronized (domain.device.srdNumbers) {
            if (!flushed) {
                completionQueues.forEach(CompletionQueue::expectStrays);
            }
            super.destroy();
            completionQueues.forEach(CompletionQueue::prefetch);
        }
    }

    private boolean awaitFlush(Duration patience) {
        long left = Long.MAX_VALUE;
        for (Deadline deadline = Deadline.after(patience);
                deadline.nanosLeft() > 0;
                LockSupport.parkNanos(PAUSE_NANOS)) {
            completionQueues.forEach(CompletionQueue::prefetch);
            long now = queues.outstanding();
            if (now == 0 || domain.device.events.deviceHasFailed()) {
                return now == 0;
            }
            deadline = now < left ? Deadline.after(patience) : deadline;
            left = now;
        }
        completionQueues.forEach(CompletionQueue::prefetch);
        return queues.outstanding() == 0;
    }
}
