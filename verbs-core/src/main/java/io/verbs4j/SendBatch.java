package io.verbs4j;

import io.verbs4j.internal.provider.SendWrFields;
import io.verbs4j.internal.provider.WorkRequestBits;
import java.lang.ref.Reference;

/**
 * A reusable list of requests for a reliable connection.
 *
 * {@snippet :
 * batch.write(1, local, 0, 4096, remote, 0);
 * batch.write(2, local, 4096, 4096, remote, 4096).signaled();
 * batch.post();
 * }
 */
public final class SendBatch extends ConnectedSendBatch {
    SendBatch(WorkQueue queue, int capacity) {
        super(queue, capacity);
    }

    /**
     * Stages a {@linkplain RcQueuePair#read read}. In C this is {@code IBV_WR_RDMA_READ}.
     *
     * @param id any number; the completion returns it
     * @param local the destination, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param remote the source
     * @param remoteOffset where the bytes start in it
     * @return the request, to be given flags or more ranges
     */
    public SendRequest read(
            long id, MemoryRegion local, long localOffset, int length, RemoteRegion remote, long remoteOffset) {
        return stageRemote(WorkRequestBits.READ, id, local, localOffset, length, remote, remoteOffset);
    }

    /**
     * Stages a {@linkplain RcQueuePair#compareAndSwap compare-and-swap}. In C this is
     * {@code IBV_WR_ATOMIC_CMP_AND_SWP}.
     *
     * @param id any number; the completion returns it
     * @param local where the old value goes, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param remote the peer's memory, which allows {@link Access#REMOTE_ATOMIC}
     * @param remoteOffset where the 8 bytes start in it, at an address that is a multiple of 8
     * @param expected what the value must be
     * @param replacement what it then becomes
     * @return the request, to be given flags or more ranges
     */
    public SendRequest compareAndSwap(
            long id,
            MemoryRegion local,
            long localOffset,
            RemoteRegion remote,
            long remoteOffset,
            long expected,
            long replacement) {
        return stageAtomic(
                WorkRequestBits.COMPARE_AND_SWAP, id, local, localOffset, remote, remoteOffset, expected, replacement);
    }

    /**
     * Stages a {@linkplain RcQueuePair#fetchAndAdd fetch-and-add}. In C this is {@code IBV_WR_ATOMIC_FETCH_AND_ADD}.
     *
     * @param id any number; the completion returns it
     * @param local where the old value goes, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param remote the peer's memory, which allows {@link Access#REMOTE_ATOMIC}
     * @param remoteOffset where the 8 bytes start in it, at an address that is a multiple of 8
     * @param addend what to add, wrapping round
     * @return the request, to be given flags or more ranges
     */
    public SendRequest fetchAndAdd(
            long id, MemoryRegion local, long localOffset, RemoteRegion remote, long remoteOffset, long addend) {
        return stageAtomic(WorkRequestBits.FETCH_AND_ADD, id, local, localOffset, remote, remoteOffset, addend, 0);
    }

    /**
     * Stages a {@linkplain RcQueuePair#sendWithInvalidate send that gives a window back}. In C this is
     * {@code IBV_WR_SEND_WITH_INV}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param window the peer's window that is bound through this connection
     * @return the request, to be given flags or more ranges
     */
    public SendRequest sendWithInvalidate(
            long id, MemoryRegion local, long localOffset, int length, RemoteRegion window) {
        int key = window.key();
        StagedRequest request = stage(WorkRequestBits.SEND_WITH_INVALIDATE, id, local, localOffset, length);
        request.setTag(key);
        return (SendRequest) request;
    }

    @SuppressWarnings("ReachabilityFenceUsage") // no store to the native list can throw
    private SendRequest stageAtomic(
            int command,
            long id,
            MemoryRegion local,
            long localOffset,
            RemoteRegion remote,
            long remoteOffset,
            long operand,
            long swap) {
        long address = queue.atomicAddress(remote, remoteOffset);
        StagedRequest request = stage(command, id, local, localOffset, Long.BYTES);
        SendWrFields.atomic(request.at, address, remote.key(), operand, swap);
        Reference.reachabilityFence(this);
        return (SendRequest) request;
    }
}
