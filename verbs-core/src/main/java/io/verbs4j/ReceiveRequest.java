package io.verbs4j;

/**
 * The receive just staged in a {@link ReceiveBatch}. The batch reuses this object, so use it at once and drop it. In C
 * this is {@code ibv_recv_wr}.
 */
public final class ReceiveRequest extends StagedRequest {
    ReceiveRequest(Batch batch, WorkQueue queue, long at) {
        super(batch, queue, at);
    }

    /**
     * Adds a range of local memory, which the message fills after those before it. In C this is {@code ibv_sge}.
     *
     * @param local a region of the queue's protection domain
     * @param offset where the range starts in it
     * @param length how many bytes
     * @return this request
     * @throws IllegalStateException if it has as many ranges as its queue allows already
     */
    public ReceiveRequest and(MemoryRegion local, long offset, int length) {
        addElement(local, offset, length);
        return this;
    }

    @Override
    public String toString() {
        return "receive in a " + batch;
    }
}
