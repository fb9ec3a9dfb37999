package io.verbs4j;

import io.verbs4j.internal.provider.SendWrFields;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.provider.WorkRequests;
import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.LockWord;
import java.lang.ref.Reference;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A reusable list of requests that reach the device in one call. Staging and posting allocate nothing, and a batch
 * needs no closing. Staging throws {@link IllegalStateException} if the batch is full, and
 * {@link IndexOutOfBoundsException} if a range is outside its region. In C it is a chain of {@code ibv_send_wr} or
 * {@code ibv_recv_wr}.
 *
 * <p>Use a batch from one thread at a time. Threads that race on one garble its requests, but cannot reach memory
 * outside an open region.
 */
public abstract sealed class Batch permits ConnectedSendBatch, UdSendBatch, SrdSendBatch, ReceiveBatch {
    final WorkQueue queue;
    /** Whether the list was restarted, or a request altered, since it was last prepared for posting. */
    boolean changed;
    /** Whether the provider gets {@link #checked} in place of {@link #staged}. */
    boolean copies;
    /** Whether a request names a region that its place in the list did not name when the list was last prepared. */
    boolean namesOtherRegions;

    private final DomainQueues domainQueues;
    private final StagedRequest[] requests;
    private int count;
    private int posted;
    /** The bits that every command of this batch has, whatever a race leaves in a request. */
    private final int traits;

    /**
     * Staging writes here without the lock. The provider may be given this list as it is where only the device follows
     * its addresses, since the device checks each against a key.
     */
    private final WorkRequests staged;
    /**
     * The provider itself follows the addresses of inline data, of receives and of address handles. A list with any of
     * those is copied here and checked on the way, under the lock, where no racing thread can alter it.
     */
    private final WorkRequests checked;

    // Guarded by the queue's lock.
    private WorkRequests prepared;
    private int preparedFrom;
    private int preparedTo;
    private long preparedEpoch;

    Batch(WorkQueue queue, int capacity, int traits) {
        this.queue = queue;
        this.traits = traits;
        domainQueues = queue.domain.queues;
        requests = new StagedRequest[Arguments.inRange("A batch's capacity", capacity, 1, queue.limits.depth())];
        staged = new WorkRequests(capacity, queue.limits.elements());
        checked = new WorkRequests(capacity, queue.limits.elements());
        prepared = checked;
        for (int index = 0; index < capacity; index++) {
            long at = staged.addressOf(index);
            requests[index] = traits == WorkRequestBits.RECEIVE
                    ? new ReceiveRequest(this, queue, at)
                    : this instanceof SrdSendBatch
                            ? new SrdSendRequest(this, queue, at)
                            : new SendRequest(this, queue, at);
        }
    }

    /** Stages a request that names no memory of the peer. */
    final StagedRequest stage(int command, long id, MemoryRegion local, long localOffset, int length) {
        return stage(command, id, local, localOffset, length, 0, 0, Long.MAX_VALUE);
    }

    @SuppressWarnings("ReachabilityFenceUsage") // no store to the native list can throw
    final StagedRequest stage(
            int command,
            long id,
            MemoryRegion local,
            long localOffset,
            int length,
            long remoteAddress,
            int remoteKey,
            long remoteRoom) {
        queue.check(command, local, localOffset, length);
        int index = count;
        if (index == posted) {
            index = 0;
            clear();
        }
        if (index >= requests.length) {
            throw full();
        }
        StagedRequest request = requests[index];
        if (request.local != local) {
            request.local = local;
            namesOtherRegions = true;
        }
        request.command = command;
        request.moreCount = 0;
        request.remoteRoom = remoteRoom;
        count = index + 1;
        WorkRequests.set(
                request.at, id, command, local.address + localOffset, length, local.localKey, remoteAddress, remoteKey);
        Reference.reachabilityFence(this);
        return request;
    }

    /**
     * Hands the pending requests to the device, in order. If its queue fills, the rest stay pending: poll for
     * completions, then post again. Once none is pending, the next request staged starts a new list. In C this is
     * {@code ibv_post_send} or {@code ibv_post_recv}.
     *
     * @return how many requests the device took
     * @throws IllegalStateException if the queue is not ready, or it or something that a request names is closed;
     *     nothing is then posted
     */
    public int post() {
        LockWord held = queue.enterOrThrow();
        try {
            int from = posted;
            long epoch = domainQueues.epoch();
            if (changed || count != preparedTo || epoch != preparedEpoch || from < preparedFrom) {
                prepare(from, epoch);
            }
            int to = preparedTo;
            if (from >= to) {
                return 0;
            }
            int status = queue.post(prepared.addressOf(from), prepared.rejectedPointer());
            if (status != 0) {
                return rejected(status, from, to);
            }
            return accepted(from, to);
        } finally {
            held.leave();
            Reference.reachabilityFence(this);
        }
    }

    /** Requests before the first pending one may name what is closed by now, and are left until a rewind. */
    private void prepare(int from, long epoch) {
        int to = count;
        boolean regionsKnownOpen =
                !namesOtherRegions && epoch == preparedEpoch && from >= preparedFrom && to <= preparedTo;
        preparedTo = 0;
        changed = true;
        WorkRequests list = staged;
        if (copies || traits != 0) {
            list = checked;
            for (int index = from; index < to; index++) {
                copy(requests[index], checked.addressOf(index));
            }
        } else if (!regionsKnownOpen) {
            for (int index = from; index < to; index++) {
                requireOpenRegions(requests[index]);
            }
        }
        list.endAfter(Math.max(to, 1));
        if (prepared != list) { // skips the collector's write barrier
            prepared = list;
        }
        preparedFrom = from;
        preparedTo = to;
        preparedEpoch = epoch;
        namesOtherRegions = false;
        changed = false;
    }

    private static void requireOpenRegions(StagedRequest request) {
        requireOpen(request.local);
        for (int index = 0; index < request.moreCount; index++) {
            requireOpen(request.more[index].local);
        }
    }

    private static MemoryRegion requireOpen(@Nullable MemoryRegion region) {
        if (!Objects.requireNonNull(region).open) {
            throw WorkQueue.closed("memory region");
        }
        return region;
    }

    /** Reads each staged field once and checks what it read, so that a racing thread cannot forge an address. */
    private void copy(StagedRequest request, long to) {
        int command = request.command | traits;
        MemoryRegion local = requireOpen(request.local);
        int length = request.firstLength();
        long offset = request.firstOffset(local, length);
        admit(command, local, offset, length);
        WorkRequests.set(
                to,
                WorkRequests.id(request.at),
                command,
                local.addressFor(command) + offset,
                length,
                local.keyFor(command),
                0,
                0);
        for (int index = 0; index < request.moreCount; index++) {
            copyElement(request.more[index], index + 1, command, to);
        }
        if (traits != WorkRequestBits.RECEIVE) {
            SendWrFields.copyRemote(request.at, to);
        }
        if (traits == WorkRequestBits.DATAGRAM) {
            Objects.requireNonNull(request.destination).address(to);
        }
    }

    private void copyElement(StagedRequest.Element element, int earlier, int command, long to) {
        MemoryRegion local = requireOpen(element.local);
        long offset = element.offset;
        int length = element.length;
        admit(command, local, offset, length);
        WorkRequests.append(to, earlier, local.addressFor(command) + offset, length, local.keyFor(command));
    }

    private void admit(int command, MemoryRegion local, long offset, int length) {
        Arguments.requireWithin(offset, length, local.length);
        queue.requireSuitable(command, local);
        queue.use(command, local);
    }

    private int accepted(int from, int to) {
        if (traits == WorkRequestBits.RECEIVE) {
            queue.inFlight.notePosted(to - from);
        }
        posted = to;
        return to - from;
    }

    private int rejected(int status, int from, int to) {
        int taken = accepted(from, prepared.firstRejected(from, to));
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
        copies = false;
        changed = true;
    }

    private IllegalStateException full() {
        return new IllegalStateException(
                "The batch is full at " + requests.length + " requests: post until none is pending, then stage more.");
    }

    @Override
    public String toString() {
        return getClass().getSimpleName() + " with " + pending() + " of " + requests.length + " requests pending";
    }
}
