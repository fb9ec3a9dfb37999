package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.RawMemory;
import java.util.concurrent.atomic.AtomicLong;

/** Posts receives to an SRD queue pair, in the only form that the provider gets right, and counts those that are outstanding. */
public final class EfaReceiveQueue extends PostPath {
    /** A range's length has 16 bits in the ring, and older providers drop the higher ones. No send is as long as this. */
    private static final int LONGEST_RANGE = 0xffff;

    private final ProviderPath provider;
    private long posted;
    private final AtomicLong finished = new AtomicLong();

    EfaReceiveQueue(ProviderPath provider) {
        this.provider = provider;
    }

    @Override
    public int post(long firstRequest, long rejectedPointer) {
        for (long request = firstRequest; request != 0; request = RawMemory.getLong(request + WorkRequests.NEXT)) {
            // A receive without a range would take a place in the queue, and never reach the device.
            int count = Math.max(1, RawMemory.getInt(request + WorkRequests.SGE_COUNT));
            RawMemory.setInt(request + WorkRequests.SGE_COUNT, count);
            for (int index = 0; index < count; index++) {
                long length = request + index * WorkRequests.SGE_BYTES + WorkRequests.LENGTH;
                RawMemory.setInt(length, Math.min(RawMemory.getInt(length), LONGEST_RANGE));
            }
        }
        int status = provider.post(firstRequest, rejectedPointer);
        long end = status == 0 ? 0 : RawMemory.getLong(rejectedPointer);
        for (long request = firstRequest; request != end; request = RawMemory.getLong(request + WorkRequests.NEXT)) {
            posted++;
        }
        return status;
    }

    /** The caller holds the completion queue's lock. */
    void finish() {
        finished.setRelease(finished.getPlain() + 1);
    }

    /** Call it only while nothing is being posted. */
    long outstanding() {
        return posted - finished.get();
    }
}
