package io.verbs4j;

import io.verbs4j.internal.WorkRequests;
import org.jspecify.annotations.Nullable;

/** The request just staged in a {@link SendBatch}. The batch reuses this object, so use it at once and drop it. */
public final class SendRequest {
    private final SendBatch batch;
    private final SendQueue queue;

    long id;
    int opcode;
    int flags;

    @Nullable
    MemoryRegion local;

    long localOffset;
    int length;
    long remoteAddress;
    int remoteKey;

    SendRequest(SendBatch batch, SendQueue queue) {
        this.batch = batch;
        this.queue = queue;
    }

    /**
     * Asks for a completion on success; a failure always has one. Signal at least one request in every send depth,
     * since only a polled completion frees the queue's slots, its own and all before it.
     *
     * @return this request
     */
    public SendRequest signaled() {
        flags |= WorkRequests.SIGNALED;
        batch.changed = true;
        return this;
    }

    /**
     * Copies the data into the queue during the post. This saves the device a fetch, and the memory may be changed as
     * soon as the post returns.
     *
     * @return this request
     * @throws IllegalArgumentException if this is a read, or is longer than {@link RcQueuePair#maxInline()}; the
     *     request then stays staged, not inline
     */
    public SendRequest inline() {
        queue.checkInline(opcode, length);
        flags |= WorkRequests.INLINE;
        batch.changed = true;
        return this;
    }
}
