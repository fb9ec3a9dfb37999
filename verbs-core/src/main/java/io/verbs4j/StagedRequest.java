package io.verbs4j;

import io.verbs4j.internal.provider.SendWrFields;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.provider.WorkRequests;
import io.verbs4j.internal.runtime.Arguments;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * One place in a {@link Batch}. The request itself is written straight into the batch's native list, and this object
 * keeps what a native request cannot: the regions that it names, and whether it is inline.
 */
@SuppressWarnings("ReachabilityFenceUsage") // no store to the native list can throw
class StagedRequest {
    private static final Element[] NO_ELEMENTS = {};

    /** A range of local memory beyond the first. */
    static final class Element {
        @Nullable
        MemoryRegion local;

        long offset;
        int length;
    }

    final Batch batch;
    final WorkQueue queue;
    /** The address of the native request, which lives as long as the batch does. */
    final long at;

    final Element[] more;
    int command;
    int moreCount;

    @Nullable
    MemoryRegion local;
    /** How many bytes of the peer's region lie from the request's remote address on. */
    long remoteRoom;
    /** The length of the first range. It is set only once there are more, since an empty one may be overwritten. */
    private int firstLength;

    @Nullable
    AddressHandle destination;

    StagedRequest(Batch batch, WorkQueue queue, long at) {
        this.batch = batch;
        this.queue = queue;
        this.at = at;
        more = queue.limits.elements() == 1 ? NO_ELEMENTS : new Element[queue.limits.elements() - 1];
        for (int index = 0; index < more.length; index++) {
            more[index] = new Element();
        }
    }

    final void addElement(MemoryRegion region, long offset, int bytes) {
        int index = moreCount;
        if ((command & WorkRequestBits.ATOMIC_OPERATIONS) != 0) {
            throw new IllegalStateException("An atomic's result is one range of 8 bytes.");
        }
        if (index >= more.length) {
            throw new IllegalStateException("A request on this queue names at most " + (more.length + 1)
                    + " ranges: ask for more elements when you create it.");
        }
        queue.check(command, region, offset, bytes);
        long total = totalLength() + bytes;
        queue.checkTotal(command, total);
        Arguments.requireWithin(0, total, remoteRoom);
        more[index].local = region;
        more[index].offset = offset;
        more[index].length = bytes;
        firstLength = firstLength();
        moreCount = index + 1;
        WorkRequests.append(at, index + 1, region.address + offset, bytes, region.localKey);
        batch.changed = true;
        batch.namesOtherRegions = true;
        Reference.reachabilityFence(this);
    }

    /** The caller keeps this object reachable. */
    final int firstLength() {
        return moreCount == 0 ? WorkRequests.length(at) : firstLength;
    }

    /** Where the first range starts in its region, or 0 if it is empty. The caller keeps this object reachable. */
    final long firstOffset(MemoryRegion region, int length) {
        return length == 0 ? 0 : WorkRequests.address(at) - region.address;
    }

    final long totalLength() {
        long total = firstLength();
        for (int index = 0; index < moreCount; index++) {
            total += more[index].length;
        }
        return total;
    }

    final void addFlag(int flag) {
        int flagged = command | flag;
        command = flagged;
        // Only the batch's checked copy may carry the inline flag.
        WorkRequests.setFlags(at, flagged & ~WorkRequestBits.INLINE);
        batch.changed = true;
        Reference.reachabilityFence(this);
    }

    final void setDestination(AddressHandle handle, int immediate) {
        destination = handle;
        setTag(WorkRequestBits.swapToOrFromWire(immediate));
    }

    /** Sets the immediate data in wire order, or the key to invalidate. */
    final void setTag(int tag) {
        SendWrFields.tag(at, tag);
        Reference.reachabilityFence(this);
    }
}
