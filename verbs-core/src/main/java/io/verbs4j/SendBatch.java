package io.verbs4j;

import io.verbs4j.internal.WorkRequests;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * A reusable list of requests that reach the device in one call. Staging and posting allocate nothing.
 *
 * {@snippet :
 * batch.write(1, local, 0, 4096, remote, 0);
 * batch.write(2, local, 4096, 4096, remote, 4096).signaled();
 * batch.post();
 * }
 *
 * <p>Use a batch from one thread at a time. Threads that race on one garble its requests, but cannot reach memory
 * outside an open region.
 */
public final class SendBatch {
    private final SendQueue queue;

    // Staged on the heap, where a race does no harm.
    private final SendRequest[] requests;
    private int count;
    private int posted;
    private boolean stale;
    boolean changed;

    // What the provider sees: written and checked only inside the gate.
    private final WorkRequests encoded;
    private final int[] signaledReadsBefore;
    private int encodedCount;
    private boolean hasSignaledReads;
    private long encodedEpoch;

    SendBatch(SendQueue queue, int capacity) {
        this.queue = queue;
        requests = new SendRequest[capacity];
        for (int index = 0; index < capacity; index++) {
            requests[index] = new SendRequest(this, queue);
        }
        encoded = new WorkRequests(capacity);
        signaledReadsBefore = new int[capacity + 1];
    }

    /**
     * Stages an RDMA write. Leave the local bytes unchanged until it completes.
     *
     * @param id any number; the completion returns it
     * @param local the source, a region of the queue pair's protection domain
     * @param localOffset where the bytes start in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param remote the destination
     * @param remoteOffset where the bytes go in it
     * @return the request, to be marked signaled or inline
     * @throws IndexOutOfBoundsException if either range is outside its region
     * @throws IllegalStateException if the batch is full
     */
    public SendRequest write(
            long id, MemoryRegion local, long localOffset, int length, RemoteRegion remote, long remoteOffset) {
        return stage(WorkRequests.WRITE, id, local, localOffset, length, remote, remoteOffset);
    }

    /**
     * Stages an RDMA read. The local bytes are valid once it, or a later request, completes.
     *
     * @param id any number; the completion returns it
     * @param local the destination, a region of the queue pair's protection domain
     * @param localOffset where the bytes go in it
     * @param length how many bytes, at most {@link PortAttributes#maxMessageSize()}
     * @param remote the source
     * @param remoteOffset where the bytes start in it
     * @return the request, to be marked signaled
     * @throws IndexOutOfBoundsException if either range is outside its region
     * @throws IllegalStateException if the batch is full
     */
    public SendRequest read(
            long id, MemoryRegion local, long localOffset, int length, RemoteRegion remote, long remoteOffset) {
        return stage(WorkRequests.READ, id, local, localOffset, length, remote, remoteOffset);
    }

    private SendRequest stage(
            int opcode,
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            RemoteRegion remote,
            long remoteOffset) {
        queue.check(local, localOffset, length, remote, remoteOffset);
        int index = count;
        if (index == posted) {
            index = 0;
            posted = 0;
        }
        if (index >= requests.length) {
            throw full();
        }
        SendRequest request = requests[index];
        request.id = id;
        request.opcode = opcode;
        request.flags = 0;
        if (request.local != local) { // skips the collector's write barrier
            request.local = local;
        }
        request.localOffset = localOffset;
        request.length = length;
        request.remoteAddress = remote.address() + remoteOffset;
        request.remoteKey = remote.key();
        count = index + 1;
        changed = true;
        return request;
    }

    /**
     * Hands the pending requests to the device, in order. If its queue fills, the rest stay pending: poll for
     * completions, then post again. Once none is pending, the next request staged starts a new list.
     *
     * @return how many requests the device took
     * @throws IllegalStateException if the queue pair is not connected, or it or a named region is closed; nothing is
     *     then posted
     */
    public int post() {
        queue.enterOrThrow();
        try {
            int from = posted;
            long epoch = queue.domain.regionEpoch();
            if (changed || epoch != encodedEpoch) {
                encode(from, epoch);
            }
            int to = encodedCount;
            if (from >= to) {
                return 0;
            }
            int status = queue.post(encoded.addressOf(from), encoded.rejectedPointer());
            if (status != 0) {
                return rejected(status, from, to);
            }
            return accepted(from, to);
        } finally {
            queue.leave();
            Reference.reachabilityFence(encoded);
        }
    }

    /** Reads each staged field once and checks what it read, so that a racing thread cannot forge an address. */
    private void encode(int from, long epoch) {
        int to = count;
        int signaledReads = 0;
        encodedCount = 0;
        changed = true;
        stale = false;
        for (int index = 0; index < to; index++) {
            SendRequest request = requests[index];
            MemoryRegion local = Objects.requireNonNull(request.local);
            long offset = request.localOffset;
            int length = request.length;
            int opcode = request.opcode;
            int flags = request.flags;
            if (!local.open) {
                length = skipClosed(index, from);
            }
            SendQueue.requireWithin(offset, length, local.length);
            WorkRequests.set(
                    encoded.addressOf(index),
                    request.id,
                    opcode,
                    flags,
                    local.address + offset,
                    length,
                    local.localKey,
                    request.remoteAddress,
                    request.remoteKey);
            signaledReads += SendQueue.signaledReads(opcode, flags);
            signaledReadsBefore[index + 1] = signaledReads;
        }
        encoded.endAfter(Math.max(to, 1));
        hasSignaledReads = signaledReads > 0;
        encodedCount = to;
        encodedEpoch = epoch;
        changed = false;
    }

    /** A request already posted may name a closed region. It is emptied, and checked again if the batch is rewound. */
    private int skipClosed(int index, int from) {
        if (index >= from) {
            throw SendQueue.closedRegion();
        }
        stale = true;
        return 0;
    }

    private int accepted(int from, int to) {
        if (hasSignaledReads) {
            queue.reads.notePosted(signaledReadsBefore[to] - signaledReadsBefore[from]);
        }
        posted = to;
        return to - from;
    }

    private int rejected(int status, int from, int to) {
        int taken = accepted(from, encoded.firstRejected(from, to));
        SendQueue.requireMerelyFull(status, taken);
        return taken;
    }

    /** {@return how many staged requests the device has not taken yet} */
    public int pending() {
        return count - posted;
    }

    /** Makes every request of the current list pending again. Posting an unchanged list again is the cheapest post. */
    public void rewind() {
        posted = 0;
        changed |= stale;
    }

    /** Drops the list, with any requests that are pending. */
    public void clear() {
        count = 0;
        posted = 0;
        changed = true;
    }

    private IllegalStateException full() {
        return new IllegalStateException(
                "The batch is full at " + requests.length + " requests: post until none is pending, then stage more.");
    }
}
