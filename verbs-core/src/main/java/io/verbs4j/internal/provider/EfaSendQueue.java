package io.verbs4j.internal.provider;

import io.verbs4j.internal.ffi.BuilderCall;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_qp_ex;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * Posts to an SRD queue pair through {@code ibv_wr_*}. Each outstanding request has a slot here, and the provider gets the slot's number as its
 * identifier. That has three reasons. The provider reports a read as a send. It takes all of a list or none, so the room must be known
 * beforehand. And a queue pair is safe to destroy only when nothing is outstanding.
 */
public final class EfaSendQueue extends PostPath {
    private static final int SEND = ibverbs_h.IBV_WR_SEND();
    private static final int SEND_WITH_IMMEDIATE = ibverbs_h.IBV_WR_SEND_WITH_IMM();
    private static final int READ = ibverbs_h.IBV_WR_RDMA_READ();
    private static final int WRITE = ibverbs_h.IBV_WR_RDMA_WRITE();
    private static final long ID = Layouts.HOST.inExtendedQueue(ibv_qp_ex.wr_id$offset());

    private final long handle;
    private final boolean critical;
    private final MemorySegment start;
    private final MemorySegment complete;
    private final MemorySegment abort;
    private final MemorySegment send;
    private final MemorySegment sendWithImmediate;
    private final MemorySegment read;
    private final MemorySegment write;
    private final MemorySegment writeWithImmediate;
    private final MemorySegment setElement;
    private final MemorySegment setElements;
    private final MemorySegment setInline;
    private final MemorySegment setDestination;

    private final long[] ids;
    private final boolean[] reads;

    /** A ring of the free slots. The poster takes from one end, and the poller adds at the other. */
    private final int[] free;

    private long taken;
    private final AtomicLong freed;

    /** The handle is an {@code ibv_qp_ex} that holds at least so many requests. */
    EfaSendQueue(long handle, int depth, boolean critical) {
        this.handle = handle;
        this.critical = critical;
        start = function(ibv_qp_ex.wr_start$offset());
        complete = function(ibv_qp_ex.wr_complete$offset());
        abort = function(ibv_qp_ex.wr_abort$offset());
        send = function(ibv_qp_ex.wr_send$offset());
        sendWithImmediate = function(ibv_qp_ex.wr_send_imm$offset());
        read = function(ibv_qp_ex.wr_rdma_read$offset());
        write = function(ibv_qp_ex.wr_rdma_write$offset());
        writeWithImmediate = function(ibv_qp_ex.wr_rdma_write_imm$offset());
        setElement = function(ibv_qp_ex.wr_set_sge$offset());
        setElements = function(ibv_qp_ex.wr_set_sge_list$offset());
        setInline = function(ibv_qp_ex.wr_set_inline_data$offset());
        setDestination = function(ibv_qp_ex.wr_set_ud_addr$offset());
        RawMemory.setInt(handle + Layouts.HOST.inExtendedQueue(ibv_qp_ex.wr_flags$offset()), WorkRequestBits.SIGNALED);
        ids = new long[depth];
        reads = new boolean[depth];
        free = IntStream.range(0, Integer.highestOneBit(2 * depth - 1)).toArray();
        freed = new AtomicLong(depth);
    }

    private MemorySegment function(long offset) {
        return MemorySegment.ofAddress(RawMemory.getLong(handle + Layouts.HOST.inExtendedQueue(offset)));
    }

    @Override
    public int post(long firstRequest, long rejectedPointer) {
        long end = freed.getAcquire();
        long next = taken;
        long request = firstRequest;
        if (next < end) {
            boolean built = false;
            call(start, 0, 0, 0);
            try {
                do {
                    build(request, free[(int) next++ & (free.length - 1)]);
                    request = RawMemory.getLong(request + WorkRequests.NEXT);
                } while (request != 0 && next < end);
                built = true;
            } finally {
                if (!built) {
                    call(abort, 0, 0, 0); // Even a stack overflow must not leave the provider's lock taken.
                }
            }
            int status = call(complete, 0, 0, 0);
            if (status != 0) {
                RawMemory.setLong(rejectedPointer, firstRequest);
                return status;
            }
            taken = next;
        }
        if (request == 0) {
            return 0;
        }
        RawMemory.setLong(rejectedPointer, request);
        return Errno.ENOMEM;
    }

    private void build(long request, int slot) {
        int opcode = RawMemory.getInt(request + WorkRequests.OPCODE);
        ids[slot] = WorkRequests.id(request);
        reads[slot] = opcode == READ;
        RawMemory.setLong(handle + ID, slot);
        long tag = Integer.toUnsignedLong(RawMemory.getInt(request + SendWrFields.TAG));
        if (opcode == SEND || opcode == SEND_WITH_IMMEDIATE) {
            call(opcode == SEND ? send : sendWithImmediate, tag, 0, 0);
            describeMessage(request);
        } else {
            call(
                    opcode == WRITE ? write : opcode == READ ? read : writeWithImmediate,
                    Integer.toUnsignedLong(RawMemory.getInt(request + WorkRequests.REMOTE_KEY)),
                    RawMemory.getLong(request + WorkRequests.REMOTE_ADDRESS),
                    tag);
            describeOneRange(request); // Even an empty one has a range.
        }
        call(
                setDestination,
                RawMemory.getLong(request + SendWrFields.SRD_HANDLE),
                RawMemory.getInt(request + SendWrFields.SRD_NUMBER),
                Integer.toUnsignedLong(RawMemory.getInt(request + SendWrFields.SRD_QUEUE_KEY)));
    }

    private void describeMessage(long request) {
        int count = RawMemory.getInt(request + WorkRequests.SGE_COUNT);
        if (count != 1) {
            call(setElements, count, request + WorkRequests.SGE, 0);
        } else if ((RawMemory.getInt(request + WorkRequests.FLAGS) & WorkRequestBits.INLINE) != 0) {
            call(setInline, WorkRequests.address(request), WorkRequests.length(request), 0);
        } else {
            describeOneRange(request);
        }
    }

    private void describeOneRange(long request) {
        call(
                setElement,
                Integer.toUnsignedLong(RawMemory.getInt(request + WorkRequests.LOCAL_KEY)),
                WorkRequests.address(request),
                WorkRequests.length(request));
    }

    private int call(MemorySegment function, long second, long third, long fourth) {
        return BuilderCall.call(critical, function, handle, second, third, fourth);
    }

    /** Gives a completion its request's identifier and opcode, and frees the slot. The caller holds the completion queue's lock. */
    void finish(WorkCompletions polled, int index) {
        int slot = (int) polled.id(index);
        polled.restore(index, ids[slot], reads[slot] ? ibverbs_h.IBV_WC_RDMA_READ() : polled.opcode(index));
        long at = freed.getPlain();
        free[(int) at & (free.length - 1)] = slot;
        freed.setRelease(at + 1);
    }

    /** Call it only while nothing is being posted. */
    long outstanding() {
        return ids.length + taken - freed.get();
    }
}
