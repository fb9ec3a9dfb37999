package io.verbs4j;

import io.verbs4j.internal.provider.WorkRequestBits;

/** A reusable list of the requests that every connection allows. */
public sealed class ConnectedSendBatch extends Batch permits SendBatch {
    ConnectedSendBatch(WorkQueue queue, int capacity) {
        super(queue, capacity, 0);
    }

    /**
     * Stages a {@linkplain ConnectedQueuePair#write write}. In C this is {@code IBV_WR_RDMA_WRITE}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param remote the destination
     * @param remoteOffset where the bytes start in it
     * @return the request, to be given flags or more ranges
     */
    public SendRequest write(
            long id, MemoryRegion local, long localOffset, int length, RemoteRegion remote, long remoteOffset) {
        return stageRemote(WorkRequestBits.WRITE, id, local, localOffset, length, remote, remoteOffset);
    }

    /**
     * Stages a {@linkplain ConnectedQueuePair#writeWithImmediate write with immediate data}. In C this is
     * {@code IBV_WR_RDMA_WRITE_WITH_IMM}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param remote the destination
     * @param remoteOffset where the bytes start in it
     * @param immediate any number; the peer's receive returns it
     * @return the request, to be given flags or more ranges
     */
    public SendRequest writeWithImmediate(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            RemoteRegion remote,
            long remoteOffset,
            int immediate) {
        SendRequest request =
                stageRemote(WorkRequestBits.WRITE_WITH_IMMEDIATE, id, local, localOffset, length, remote, remoteOffset);
        request.setTag(WorkRequestBits.swapToOrFromWire(immediate));
        return request;
    }

    /**
     * Stages a {@linkplain ConnectedQueuePair#send send}. In C this is {@code IBV_WR_SEND}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @return the request, to be given flags or more ranges
     */
    public SendRequest send(long id, MemoryRegion local, long localOffset, int length) {
        return (SendRequest) stage(WorkRequestBits.SEND, id, local, localOffset, length);
    }

    /**
     * Stages a {@linkplain ConnectedQueuePair#sendWithImmediate send with immediate data}. In C this is
     * {@code IBV_WR_SEND_WITH_IMM}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param immediate any number; the peer's receive returns it
     * @return the request, to be given flags or more ranges
     */
    public SendRequest sendWithImmediate(long id, MemoryRegion local, long localOffset, int length, int immediate) {
        StagedRequest request = stage(WorkRequestBits.SEND_WITH_IMMEDIATE, id, local, localOffset, length);
        request.setTag(WorkRequestBits.swapToOrFromWire(immediate));
        return (SendRequest) request;
    }

    final SendRequest stageRemote(
            int command,
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            RemoteRegion remote,
            long remoteOffset) {
        long address = WorkQueue.remoteAddress(remote, remoteOffset, length);
        return (SendRequest)
                stage(command, id, local, localOffset, length, address, remote.key(), remote.length() - remoteOffset);
    }
}
