package io.verbs4j;

import io.verbs4j.internal.provider.WorkRequestBits;
import java.util.Objects;

/**
 * The request just staged in a send batch. The batch reuses this object, so use it at once and drop it. In C this is
 * {@code ibv_send_wr}.
 */
public final class SendRequest extends StagedRequest {
    SendRequest(Batch batch, WorkQueue queue, long at) {
        super(batch, queue, at);
    }

    /**
     * Adds a range of local memory to the message: a write or send gathers from it, and a read scatters to it. In C
     * this is {@code ibv_sge}.
     *
     * @param local a region of the queue pair's protection domain
     * @param offset where the range starts in it
     * @param length how many bytes
     * @return this request
     * @throws IllegalStateException if this is an atomic, or has {@link QpOptions#maxElements} ranges already
     * @throws IndexOutOfBoundsException if the range is outside its region, or the message outside the peer's
     */
    public SendRequest and(MemoryRegion local, long offset, int length) {
        addElement(local, offset, length);
        return this;
    }

    /**
     * Asks for a completion on success; a failure always has one. Signal at least one request in every send depth,
     * since only a polled completion frees the queue's slots, its own and all before it. In C this is
     * {@code IBV_SEND_SIGNALED}.
     *
     * @return this request
     */
    public SendRequest signaled() {
        addFlag(WorkRequestBits.SIGNALED);
        return this;
    }

    /**
     * Copies the data into the queue during the post. This saves the device a fetch, and the memory may be changed as
     * soon as the post returns. In C this is {@code IBV_SEND_INLINE}.
     *
     * @return this request
     * @throws IllegalArgumentException if this is a read or an atomic, or is longer than {@link
     *     QueuePair#maxInline()}; the request then stays staged, not inline
     */
    public SendRequest inline() {
        int inline = command | WorkRequestBits.INLINE;
        MemoryRegion first = Objects.requireNonNull(local);
        int length = firstLength();
        queue.check(inline, first, firstOffset(first, length), length);
        for (int index = 0; index < moreCount; index++) {
            queue.check(inline, Objects.requireNonNull(more[index].local), more[index].offset, more[index].length);
        }
        queue.checkTotal(inline, totalLength());
        batch.copies = true;
        addFlag(WorkRequestBits.INLINE);
        return this;
    }

    /**
     * Holds the request back until the reads and atomics before it have finished, so that it can send what they fetch.
     * In C this is {@code IBV_SEND_FENCE}.
     *
     * @return this request
     */
    public SendRequest fenced() {
        addFlag(WorkRequestBits.FENCED);
        return this;
    }

    /**
     * Wakes a peer that waits for solicited events only, as some C programs do. In C this is
     * {@code IBV_SEND_SOLICITED}.
     *
     * @return this request
     */
    public SendRequest solicited() {
        addFlag(WorkRequestBits.SOLICITED);
        return this;
    }

    @Override
    public String toString() {
        return Operation.ofRequest(command) + " request in a " + batch;
    }
}
