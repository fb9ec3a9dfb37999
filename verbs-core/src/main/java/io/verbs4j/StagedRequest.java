package io.verbs4j;

import io.verbs4j.internal.Command;
import org.jspecify.annotations.Nullable;

/** A request of a batch, on the heap, where a race does no harm. */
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
    final Element[] more;

    long id;
    int command;

    @Nullable
    MemoryRegion local;

    long localOffset;
    int length;
    int moreCount;
    long remoteAddress;
    int remoteKey;
    /** How many bytes of the peer's region lie from {@link #remoteAddress} on. */
    long remoteRoom;

    long operand;
    long swap;

    @Nullable
    AddressHandle destination;

    StagedRequest(Batch batch, WorkQueue queue) {
        this.batch = batch;
        this.queue = queue;
        more = queue.limits.elements() == 1 ? NO_ELEMENTS : new Element[queue.limits.elements() - 1];
        for (int index = 0; index < more.length; index++) {
            more[index] = new Element();
        }
    }

    final void addElement(MemoryRegion region, long offset, int bytes) {
        int index = moreCount;
        if ((command & Command.ATOMIC) != 0) {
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
        moreCount = index + 1;
        batch.changed = true;
    }

    final long totalLength() {
        long total = length;
        for (int index = 0; index < moreCount; index++) {
            total += more[index].length;
        }
        return total;
    }

    final void addFlag(int flag) {
        command |= flag;
        batch.changed = true;
    }
}
