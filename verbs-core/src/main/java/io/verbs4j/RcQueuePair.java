package io.verbs4j;

import io.verbs4j.internal.provider.WorkRequestBits;

/**
 * One end of a reliable connection: every request arrives once and in order, or fails the queue pair. In C this is
 * {@code IBV_QPT_RC}.
 */
public final class RcQueuePair extends ConnectedQueuePair {
    RcQueuePair(ProtectionDomain domain, QpOptions options) {
        super(domain, options, Transport.RC);
    }

    /**
     * Posts an RDMA read. The local bytes are valid once it, or a later request, completes. In C this is
     * {@code ibv_post_send} with {@code IBV_WR_RDMA_READ}.
     *
     * @param id any number; the completion returns it
     * @param local the destination, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param remote the source
     * @param remoteOffset where the bytes start in it
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean read(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            RemoteRegion remote,
            long remoteOffset,
            SendFlags flags) {
        long address = WorkQueue.remoteAddress(remote, remoteOffset, length);
        return sends.postPlain(
                WorkRequestBits.READ | flags.bits, id, local, localOffset, length, address, remote.key());
    }

    /**
     * Posts an atomic that replaces a number of the peer if it is as expected, and fetches what it was either way. In C
     * this is {@code ibv_post_send} with {@code IBV_WR_ATOMIC_CMP_AND_SWP}.
     *
     * @param id any number; the completion returns it
     * @param local where the old value goes, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param remote the peer's memory, which allows {@link Access#REMOTE_ATOMIC}
     * @param remoteOffset where the 8 bytes start in it, at an address that is a multiple of 8
     * @param expected what the value must be
     * @param replacement what it then becomes
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean compareAndSwap(
            long id,
            MemoryRegion local,
            long localOffset,
            RemoteRegion remote,
            long remoteOffset,
            long expected,
            long replacement,
            SendFlags flags) {
        long address = sends.atomicAddress(remote, remoteOffset);
        int command = WorkRequestBits.COMPARE_AND_SWAP | flags.bits;
        return sends.postWithOperands(
                command, id, local, localOffset, Long.BYTES, address, remote.key(), expected, replacement, null);
    }

    /**
     * Posts an atomic that adds to a number of the peer, and fetches what it was. In C this is {@code ibv_post_send}
     * with {@code IBV_WR_ATOMIC_FETCH_AND_ADD}.
     *
     * @param id any number; the completion returns it
     * @param local where the old value goes, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param remote the peer's memory, which allows {@link Access#REMOTE_ATOMIC}
     * @param remoteOffset where the 8 bytes start in it, at an address that is a multiple of 8
     * @param addend what to add, wrapping round
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean fetchAndAdd(
            long id,
            MemoryRegion local,
            long localOffset,
            RemoteRegion remote,
            long remoteOffset,
            long addend,
            SendFlags flags) {
        long address = sends.atomicAddress(remote, remoteOffset);
        int command = WorkRequestBits.FETCH_AND_ADD | flags.bits;
        return sends.postWithOperands(
                command, id, local, localOffset, Long.BYTES, address, remote.key(), addend, 0, null);
    }

    /**
     * Posts a {@linkplain #send send} that also gives a window back: its key is revoked before the receive completes.
     * In C this is {@code ibv_post_send} with {@code IBV_WR_SEND_WITH_INV}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param window the peer's window that is bound through this connection
     * @param flags how to post it
     * @return false if the queue is full
     */
    public boolean sendWithInvalidate(
            long id, MemoryRegion local, long localOffset, int length, RemoteRegion window, SendFlags flags) {
        int command = WorkRequestBits.SEND_WITH_INVALIDATE | flags.bits;
        return sends.postWithOperands(command, id, local, localOffset, length, 0, 0, window.key(), 0, null);
    }

    @Override
    public SendBatch newSendBatch(int capacity) {
        return resource.get(() -> new SendBatch(sends, capacity));
    }
}
