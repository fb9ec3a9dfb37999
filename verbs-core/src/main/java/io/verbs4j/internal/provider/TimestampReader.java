package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.DataCall;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_cq_ex;
import io.verbs4j.internal.ibverbs.ibv_cq_init_attr_ex;
import io.verbs4j.internal.ibverbs.ibv_poll_cq_attr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Polls an {@code ibv_cq_ex}, the only kind of queue that has timestamps. Its provider hands out one field for each
 * call, so this costs several calls a completion. The caller serialises access.
 */
public final class TimestampReader {
    private static final long ID = Layouts.HOST.inExtendedQueue(ibv_cq_ex.wr_id$offset());
    private static final long STATUS = Layouts.HOST.inExtendedQueue(ibv_cq_ex.status$offset());
    private static final long NO_POLL_OPTIONS =
            ibv_poll_cq_attr.allocate(Arena.global()).address();

    private final long queue;
    private final boolean critical;
    private final MemorySegment start;
    private final MemorySegment next;
    private final MemorySegment end;
    private final MemorySegment opcode;
    private final MemorySegment vendorError;
    private final MemorySegment length;
    private final MemorySegment tag;
    private final MemorySegment queuePair;
    private final MemorySegment sender;
    private final MemorySegment flags;
    private final MemorySegment senderLid;
    private final MemorySegment serviceLevel;
    private final MemorySegment pathBits;
    private final MemorySegment timestamp;
    private final long[] timestamps;

    public TimestampReader(long queue, boolean critical, int capacity) {
        this.queue = queue;
        this.critical = critical;
        start = function(ibv_cq_ex.start_poll$offset());
        next = function(ibv_cq_ex.next_poll$offset());
        end = function(ibv_cq_ex.end_poll$offset());
        opcode = function(ibv_cq_ex.read_opcode$offset());
        vendorError = function(ibv_cq_ex.read_vendor_err$offset());
        length = function(ibv_cq_ex.read_byte_len$offset());
        tag = function(ibv_cq_ex.read_imm_data$offset());
        queuePair = function(ibv_cq_ex.read_qp_num$offset());
        sender = function(ibv_cq_ex.read_src_qp$offset());
        flags = function(ibv_cq_ex.read_wc_flags$offset());
        senderLid = function(ibv_cq_ex.read_slid$offset());
        serviceLevel = function(ibv_cq_ex.read_sl$offset());
        pathBits = function(ibv_cq_ex.read_dlid_path_bits$offset());
        timestamp = function(ibv_cq_ex.read_completion_ts$offset());
        timestamps = new long[capacity];
    }

    /** Creates a queue that this class can poll. The channel is 0 for none. */
    public static NativeResult createQueue(long context, int entries, long channel, int vector) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = ibv_cq_init_attr_ex.allocate(arena);
            ibv_cq_init_attr_ex.cqe(request, entries);
            ibv_cq_init_attr_ex.channel(request, MemorySegment.ofAddress(channel));
            ibv_cq_init_attr_ex.comp_vector(request, vector);
            ibv_cq_init_attr_ex.wc_flags(
                    request, ibverbs_h.IBV_WC_STANDARD_FLAGS() | ibverbs_h.IBV_WC_EX_WITH_COMPLETION_TIMESTAMP());
            return ContextOps.createCompletionQueue(context, request);
        }
    }

    private MemorySegment function(long generatedOffset) {
        return MemorySegment.ofAddress(RawMemory.getLong(queue + Layouts.HOST.inExtendedQueue(generatedOffset)));
    }

    /** Does what {@code ibv_poll_cq} does, and keeps each completion's timestamp. */
    public int poll(int limit, WorkCompletions into) {
        int error = DataCall.call(critical, start, queue, NO_POLL_OPTIONS, 0);
        if (error != 0) {
            return error == Errno.ENOENT ? 0 : -Math.abs(error);
        }
        int count = 0;
        do {
            copyCurrent(count++, into);
        } while (count < limit && DataCall.call(critical, next, queue, 0, 0) == 0);
        DataCall.call(critical, end, queue, 0, 0);
        return count;
    }

    /** The timestamps of the last poll, in its order. */
    public long[] timestamps() {
        return timestamps;
    }

    private void copyCurrent(int index, WorkCompletions into) {
        int status = RawMemory.getInt(queue + STATUS);
        boolean succeeded = status == WorkCompletions.SUCCESS;
        int detail = read(succeeded ? opcode : vendorError);
        into.set(index, RawMemory.getLong(queue + ID), status, read(queuePair), detail);
        timestamps[index] = succeeded ? DataCall.read(timestamp, queue) : 0;
        if (succeeded && (detail & WorkCompletions.RECEIVED) != 0) {
            // As the fields lie in an ibv_wc.
            int path = (read(senderLid) & 0xffff) | (read(serviceLevel) & 0xff) << 16 | read(pathBits) << 24;
            into.setReceived(index, read(length), read(flags), read(tag), read(sender), path);
        }
    }

    private int read(MemorySegment function) {
        return (int) DataCall.read(function, queue);
    }
}
