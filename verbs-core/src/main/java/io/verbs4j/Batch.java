package io.verbs4j;

import io.verbs4j.internal.Command;
import io.verbs4j.internal.WorkRequests;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * A reusable list of requests that reach the device in one call. Staging and posting allocate nothing, and a batch
 * needs no closing. Staging throws {@link IllegalStateException} if the batch is full, and {@link
 * IndexOutOfBoundsException} if a range is outside its region.
 *
 * <p>Use a batch from one thread at a time. Threads that race on one garble its requests, but cannot reach memory
 * outside an open region.
 */
public abstract sealed class Batch permits ConnectedSendBatch, UdSendBatch, ReceiveBatch {
    final WorkQueue queue;
    boolean changed;

    private final StagedRequest[] requests;
    private int count;
    private int posted;

    // What the provider sees: written and checked only inside the gate.
    private final WorkRequests encoded;
    private final int[] scatteringBefore;
    /** The bits that every command of this batch has, whatever a race leaves in a request. */
    private final int traits;

    private int encodedFrom;
    private int encodedCount;
    private boolean scatters;
    private long encodedEpoch;

    Batch(WorkQueue queue, int capacity, int traits) {
        this.queue = queue;
        this.traits = traits;
        requests = new StagedRequest[Arguments.inRange("A batch's capacity", capacity, 1, queue.limits.depth())];
        for (int index = 0; index < capacity; index++) {
            requests[index] =
                    traits == Command.RECEIVE ? new ReceiveRequest(this, queue) : new SendRequest(this, queue);
        }
        encoded = new WorkRequests(capacity, queue.limits.elements());
        scatteringBefore = new int[capacity + 1];
    }

    final StagedRequest stage(int command, long id, MemoryRegion local, long localOffset, int length) {
        queue.check(command, local, localOffset, length);
        int index = count;
        if (index == posted) {
            index = 0;
            posted = 0;
        }
        if (index >= requests.length) {
            throw full();
        }
        StagedRequest request = requests[index];
        request.id = id;
        request.command = command;
        if (request.local != local) { // skips the collector's write barrier
            request.local = local;
        }
        request.localOffset = localOffset;
        request.length = length;
        request.moreCount = 0;
        request.remoteRoom = Long.MAX_VALUE;
        count = index + 1;
        changed = true;
        return request;
    }

    /**
     * Hands the pending requests to the device, in order. If its queue fills, the rest stay pending: poll for
     * completions, then post again. Once none is pending, the next request staged starts a new list.
     *
     * @return how many requests the device took
     * @throws IllegalStateException if the queue is not ready, or it or something that a request names is closed;
     *     nothing is then posted
     */
    public int post() {
        queue.enterOrThrow();
        try {
            int from = posted;
            long epoch = queue.domain.epoch();
            if (changed || epoch != encodedEpoch || from < encodedFrom) {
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

    /** Requests before the first pending one may name what is closed by now, and are left until a rewind. */
    private void encode(int from, long epoch) {
        int to = count;
        int scattering = 0;
        encodedCount = 0;
        changed = true;
        scatteringBefore[from] = 0;
        for (int index = from; index < to; index++) {
            scattering += Command.scatters(encode(requests[index], encoded.addressOf(index)));
            scatteringBefore[index + 1] = scattering;
        }
        encoded.endAfter(Math.max(to, 1));
        scatters = scattering > 0;
        encodedFrom = from;
        encodedCount = to;
        encodedEpoch = epoch;
        changed = false;
    }

    /** Reads each staged field once and checks what it read, so that a racing thread cannot forge an address. */
    private int encode(StagedRequest request, long at) {
        int command = request.command | traits;
        MemoryRegion local = Objects.requireNonNull(request.local);
        long offset = request.localOffset;
        int length = request.length;
        long remoteAddress = request.remoteAddress;
        int remoteKey = request.remoteKey;
        admit(command, local, offset, length);
        WorkRequests.set(
                at, request.id, command, local.address + offset, length, local.localKey, remoteAddress, remoteKey);
        if (((command & Command.HAS_OPERANDS) | request.moreCount) != 0) {
            encodeRest(request, at, command);
        }
        return command;
    }

    private void encodeRest(StagedRequest request, long at, int command) {
        for (int index = 0; index < request.moreCount; index++) {
            StagedRequest.Element element = request.more[index];
            MemoryRegion local = Objects.requireNonNull(element.local);
            long offset = element.offset;
            int length = element.length;
            admit(command, local, offset, length);
            WorkRequests.append(at, local.address + offset, length, local.localKey);
        }
        WorkQueue.setOperands(
                at,
                command,
                request.remoteAddress,
                request.remoteKey,
                request.operand,
                request.swap,
                request.destination);
    }

    private void admit(int command, MemoryRegion local, long offset, int length) {
        if (!local.open) {
            throw WorkQueue.closed("memory region");
        }
        Arguments.requireWithin(offset, length, local.length);
        if ((command & (local.refuses | Command.RECEIVES)) != 0) {
            admitSpecial(command, local, length);
        }
    }

    private void admitSpecial(int command, MemoryRegion local, int length) {
        if ((command & local.refuses) != 0) {
            local.admit(command, length);
        }
        if ((command & Command.RECEIVES) != 0) {
            queue.noteTarget(local);
        }
    }

    private int accepted(int from, int to) {
        if (scatters) {
            queue.tally.notePosted(scatteringBefore[to] - scatteringBefore[from]);
        }
        posted = to;
        return to - from;
    }

    private int rejected(int status, int from, int to) {
        int taken = accepted(from, encoded.firstRejected(from, to));
        queue.requireMerelyFull(status, taken);
        return taken;
    }

    /** {@return how many staged requests the device has not taken yet} */
    public int pending() {
        return count - posted;
    }

    /** Makes every request of the current list pending again. Posting an unchanged list again is the cheapest post. */
    public void rewind() {
        posted = 0;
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
