package io.verbs4j;

import io.verbs4j.internal.provider.WorkRequestBits;

/** A reusable list of datagrams. */
public final class UdSendBatch extends Batch {
    UdSendBatch(WorkQueue queue, int capacity) {
        super(queue, capacity, WorkRequestBits.DATAGRAM);
    }

    /**
     * Stages a {@linkplain UdQueuePair#send datagram}. In C this is {@code IBV_WR_SEND}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most the MTU of {@link QueuePair#localAddress()}
     * @param destination who gets it
     * @return the request, to be given flags or more ranges
     */
    public SendRequest send(long id, MemoryRegion local, long localOffset, int length, AddressHandle destination) {
        return stageTo(destination, WorkRequestBits.SEND, id, local, localOffset, length, 0);
    }

    /**
     * Stages a {@linkplain UdQueuePair#sendWithImmediate datagram with immediate data}. In C this is
     * {@code IBV_WR_SEND_WITH_IMM}.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most the MTU of {@link QueuePair#localAddress()}
     * @param destination who gets it
     * @param immediate any number; the peer's receive returns it
     * @return the request, to be given flags or more ranges
     */
    public SendRequest sendWithImmediate(
            long id, MemoryRegion local, long localOffset, int length, AddressHandle destination, int immediate) {
        return stageTo(destination, WorkRequestBits.SEND_WITH_IMMEDIATE, id, local, localOffset, length, immediate);
    }

    private SendRequest stageTo(
            AddressHandle destination,
            int command,
            long id,
            MemoryRegion local,
            long offset,
            int length,
            int immediate) {
        queue.requireSameDomain(destination.domain, "address handle");
        StagedRequest request = stage(command, id, local, offset, length);
        request.setDestination(destination, immediate);
        return (SendRequest) request;
    }
}
