package io.verbs4j;

import io.verbs4j.internal.provider.WorkRequestBits;

/** A reusable list of receives. */
public final class ReceiveBatch extends Batch {
    ReceiveBatch(WorkQueue queue, int capacity) {
        super(queue, capacity, WorkRequestBits.RECEIVE);
    }

    /**
     * Stages a receive, as {@link Receiver#receive} posts one. In C this is {@code ibv_recv_wr}.
     *
     * @param id any number; the completion returns it
     * @param local a region of the queue's protection domain
     * @param offset where the message goes in it
     * @param length the most bytes that it may have
     * @return the request, to which more ranges can be added
     */
    public ReceiveRequest receive(long id, MemoryRegion local, long offset, int length) {
        return (ReceiveRequest) stage(WorkRequestBits.RECEIVE, id, local, offset, length);
    }
}
