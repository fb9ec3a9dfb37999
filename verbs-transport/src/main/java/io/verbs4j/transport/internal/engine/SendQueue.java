package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.nic.Nic;
import org.jspecify.annotations.Nullable;

/** What each outstanding request of a rail is for. Its last entries are kept for ever more urgent kinds of request. */
final class SendQueue {
    /** A chunk may take three entries, with a flush before and after it. */
    static final int FOR_TRANSFERS = Nic.SEND_DEPTH - 10;

    static final int FOR_WINDOWS = Nic.SEND_DEPTH - 6;
    static final int FOR_DATA = Nic.SEND_DEPTH - 2;
    static final int FOR_CONTROL = Nic.SEND_DEPTH;

    /** The owner of a request. The numbers are those that it gave to {@link #add}. */
    interface Work {
        /** The request has succeeded, or else the rail has stopped at both ends. */
        void ended(boolean succeeded, int part, long offset, int length);
    }

    final StallWatch.Pulse pulse = new StallWatch.Pulse();

    private final @Nullable Work[] works = new Work[Nic.SEND_DEPTH];
    private final int[] parts = new int[Nic.SEND_DEPTH];
    private final long[] offsets = new long[Nic.SEND_DEPTH];
    private final int[] lengths = new int[Nic.SEND_DEPTH];
    private final boolean[] signaled = new boolean[Nic.SEND_DEPTH];
    private int oldest;
    private int size;
    private int unsignaledAtEnd;
    private long bytes;
    private long completions;

    int size() {
        return size;
    }

    long bytes() {
        return bytes;
    }

    long completions() {
        return completions;
    }

    /** Returns how many requests have been added since the last signaled one. */
    int unsignaledAtEnd() {
        return unsignaledAtEnd;
    }

    /** Records the request that the caller posts next. */
    void add(@Nullable Work work, int part, long offset, int length, boolean signals) {
        int slot = (oldest + size++) % Nic.SEND_DEPTH;
        works[slot] = work;
        parts[slot] = part;
        offsets[slot] = offset;
        lengths[slot] = length;
        signaled[slot] = signals;
        bytes += length;
        unsignaledAtEnd = signals ? 0 : unsignaledAtEnd + 1;
    }

    /** Ends the oldest signaled request, and all before it. */
    void complete() {
        completions++;
        for (boolean last = false; !last; endOldest(true)) {
            last = signaled[oldest];
        }
    }

    void failAll() {
        while (size > 0) {
            endOldest(false);
        }
    }

    private void endOldest(boolean succeeded) {
        int slot = oldest;
        Work work = works[slot];
        works[slot] = null;
        oldest = (oldest + 1) % Nic.SEND_DEPTH;
        size--;
        bytes -= lengths[slot];
        if (work != null) {
            work.ended(succeeded, parts[slot], offsets[slot], lengths[slot]);
        }
    }
}
