package io.verbs4j;

import io.verbs4j.internal.provider.WorkRequestBits;

/** The message just staged in an {@link SrdSendBatch}. The batch reuses this object, so use it at once and drop it. */
public final class SrdSendRequest extends StagedRequest {
    SrdSendRequest(Batch batch, WorkQueue queue, long at) {
        super(batch, queue, at);
    }

    /**
     * Adds a range of local memory to the message, which is then never inline. In C this is {@code ibv_wr_set_sge_list}.
     *
     * @param local a region of the queue pair's protection domain
     * @param offset where the range starts in it
     * @param length how many bytes
     * @return this request
     * @throws IllegalStateException if it has {@link QpOptions#maxElements} ranges already
     */
    public SrdSendRequest and(MemoryRegion local, long offset, int length) {
        if ((command & WorkRequestBits.IS_SEND) == 0) {
            throw new IllegalStateException(
                    "The batch has reused this request for a read or a write, which has one range on EFA.");
        }
        ((SrdSendBatch) batch).queuePair.requireOnePacket(totalLength() + length);
        command &= ~WorkRequestBits.INLINE;
        batch.changed = true;
        addElement(local, offset, length);
        return this;
    }

    @Override
    public String toString() {
        return Operation.ofRequest(command) + " request in a " + batch;
    }
}
