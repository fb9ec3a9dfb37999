package io.verbs4j;

import io.verbs4j.internal.provider.WorkRequestBits;

/** A reusable list of requests for an {@link SrdQueuePair}. They arrive and complete in any order. */
public final class SrdSendBatch extends Batch {
    final SrdQueuePair queuePair;

    SrdSendBatch(SrdQueuePair queuePair, int capacity) {
        super(queuePair.sends, capacity, WorkRequestBits.DATAGRAM);
        this.queuePair = queuePair;
    }

    /**
     * Stages a {@linkplain SrdQueuePair#send message}. In C this is {@code ibv_wr_send}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param destination the peer
     * @return the request, to be given a second range
     */
    public SrdSendRequest send(long id, MemoryRegion local, long localOffset, int length, AddressHandle destination) {
        return stageMessage(WorkRequestBits.SEND, id, local, localOffset, length, destination, 0);
    }

    /**
     * Stages a {@linkplain SrdQueuePair#sendWithImmediate message with immediate data}. In C this is {@code ibv_wr_send_imm}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param destination the peer
     * @param immediate any number; the peer's receive returns it
     * @return the request, to be given a second range
     */
    public SrdSendRequest sendWithImmediate(
            long id, MemoryRegion local, long localOffset, int length, AddressHandle destination, int immediate) {
        return stageMessage(
                WorkRequestBits.SEND_WITH_IMMEDIATE, id, local, localOffset, length, destination, immediate);
    }

    /**
     * Stages a {@linkplain SrdQueuePair#read read}. In C this is {@code ibv_wr_rdma_read}.
     *
     * @param id any number; the completion returns it
     * @param local the destination, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link SrdAttributes#maxTransferBytes()}
     * @param destination the peer
     * @param remote the source
     * @param remoteOffset where the bytes start in it
     */
    public void read(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            AddressHandle destination,
            RemoteRegion remote,
            long remoteOffset) {
        stageTransfer(WorkRequestBits.READ, id, local, localOffset, length, destination, remote, remoteOffset, 0);
    }

    /**
     * Stages a {@linkplain SrdQueuePair#write write}. In C this is {@code ibv_wr_rdma_write}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link SrdAttributes#maxTransferBytes()}
     * @param destination the peer
     * @param remote the destination
     * @param remoteOffset where the bytes start in it
     */
    public void write(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            AddressHandle destination,
            RemoteRegion remote,
            long remoteOffset) {
        stageTransfer(WorkRequestBits.WRITE, id, local, localOffset, length, destination, remote, remoteOffset, 0);
    }

    /**
     * Stages a {@linkplain SrdQueuePair#writeWithImmediate write with immediate data}. In C this is {@code ibv_wr_rdma_write_imm}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link SrdAttributes#maxTransferBytes()}
     * @param destination the peer
     * @param remote the destination
     * @param remoteOffset where the bytes start in it
     * @param immediate any number; the peer's receive returns it
     */
    public void writeWithImmediate(
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            AddressHandle destination,
            RemoteRegion remote,
            long remoteOffset,
            int immediate) {
        stageTransfer(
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

    private SrdSendRequest stageMessage(
            int operation,
            long id,
            MemoryRegion local,
            long offset,
            int length,
            AddressHandle destination,
            int immediate) {
        queue.requireSameDomain(destination.domain, "address handle");
        StagedRequest request = stage(queuePair.messageCommand(operation, local, length), id, local, offset, length);
        request.setDestination(destination, immediate);
        return (SrdSendRequest) request;
    }

    private void stageTransfer(
            int operation,
            long id,
            MemoryRegion local,
            long offset,
            int length,
            AddressHandle destination,
            RemoteRegion remote,
            long remoteOffset,
            int immediate) {
        queue.requireSameDomain(destination.domain, "address handle");
        long address = WorkQueue.remoteAddress(remote, remoteOffset, length);
        stage(operation, id, local, offset, length, address, remote.key(), length)
                .setDestination(destination, immediate);
    }
}
