package io.verbs4j;

import io.verbs4j.internal.ffi.DataCall;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.provider.WorkCompletions;
import io.verbs4j.internal.runtime.QpTable;
import java.lang.foreign.MemorySegment;

/**
 * Polls an EFA's completion queue. Its call is never a critical one: the provider's poll spins for a lock that a poster holds from one
 * downcall to the next, and that poster may be stopped at a safepoint in between. Guarded by the completion queue's lock.
 */
final class SrdPoller {
    private final long handle;
    private final MemorySegment pollCq;
    private final WorkCompletions polled;
    private final QpTable<QpStatus> queuePairs;

    /** Whether a queue pair was destroyed with requests outstanding. The provider leaves their completions in the queue. */
    volatile boolean mayHoldStrays;

    SrdPoller(long handle, MemorySegment pollCq, WorkCompletions polled, QpTable<QpStatus> queuePairs) {
        this.handle = handle;
        this.pollCq = pollCq;
        this.polled = polled;
        this.queuePairs = queuePairs;
    }

    /** Returns how many completions it has put at the start of the array, or a negative error. A stray ends the provider's poll early. */
    int poll(int limit) {
        int filled = 0;
        int count;
        do {
            count = DataCall.call(false, pollCq, handle, limit - filled, polled.address(filled));
            for (int end = filled + count; filled < end; filled++) {
                QpStatus queuePair = queuePairs.find(polled.queuePair(filled));
                if (queuePair != null && queuePair.srd != null) {
                    queuePair.srd.finish(polled, filled);
                }
            }
        } while (count == -Errno.EINVAL || (mayHoldStrays && count > 0 && filled < limit));
        return filled > 0 ? filled : count;
    }
}
