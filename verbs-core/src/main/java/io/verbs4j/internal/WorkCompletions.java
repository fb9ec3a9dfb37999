package io.verbs4j.internal;

import io.verbs4j.internal.ibverbs.ibv_wc;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A native array of {@code ibv_wc}. The caller serialises access, and keeps this object reachable during it. */
public final class WorkCompletions {
    public static final int SUCCESS = ibverbs_h.IBV_WC_SUCCESS();
    public static final int READ = ibverbs_h.IBV_WC_RDMA_READ();

    private static final long CACHE_LINE = 64;
    private static final long STRIDE = ibv_wc.sizeof();
    private static final long ID = ibv_wc.wr_id$offset();
    private static final long STATUS = ibv_wc.status$offset();
    private static final long OPCODE = ibv_wc.opcode$offset();
    private static final long VENDOR_ERROR = ibv_wc.vendor_err$offset();
    private static final long QUEUE_PAIR = ibv_wc.qp_num$offset();

    @SuppressWarnings({"FieldCanBeLocal", "UnusedVariable"}) // holds the memory
    private final MemorySegment memory;

    private final long first;

    public WorkCompletions(int capacity) {
        memory = Arena.ofAuto().allocate(capacity * STRIDE + CACHE_LINE, CACHE_LINE);
        first = memory.address();
    }

    public int poll(boolean critical, MemorySegment pollCq, long queue, int limit) {
        return DataCall.call(critical, pollCq, queue, limit, first);
    }

    public long id(int index) {
        return RawMemory.getLong(at(index) + ID);
    }

    public int status(int index) {
        return RawMemory.getInt(at(index) + STATUS);
    }

    public int opcode(int index) {
        return RawMemory.getInt(at(index) + OPCODE);
    }

    public int vendorError(int index) {
        return RawMemory.getInt(at(index) + VENDOR_ERROR);
    }

    public int queuePair(int index) {
        return RawMemory.getInt(at(index) + QUEUE_PAIR);
    }

    private long at(int index) {
        return RawMemory.bounded(first + index * STRIDE);
    }
}
