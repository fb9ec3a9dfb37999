package io.verbs4j.internal.provider;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_wc;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A native array of {@code ibv_wc}. The caller serialises access, and frees it. */
public final class WorkCompletions {
    public static final int SUCCESS = ibverbs_h.IBV_WC_SUCCESS();
    public static final int FLUSHED = ibverbs_h.IBV_WC_WR_FLUSH_ERR();

    /** A bit that the opcode of every receive has. */
    public static final int RECEIVED = ibverbs_h.IBV_WC_RECV();

    public static final int WITH_IMMEDIATE = ibverbs_h.IBV_WC_WITH_IMM();
    public static final int WITH_INVALIDATE = ibverbs_h.IBV_WC_WITH_INV();

    private static final long STRIDE = ibv_wc.sizeof();
    private static final long ID = ibv_wc.wr_id$offset();
    private static final long STATUS = ibv_wc.status$offset();
    private static final long OPCODE = ibv_wc.opcode$offset();
    private static final long VENDOR_ERROR = ibv_wc.vendor_err$offset();
    private static final long QUEUE_PAIR = ibv_wc.qp_num$offset();
    private static final long LENGTH = ibv_wc.byte_len$offset();
    private static final long TAG = ibv_wc.imm_data$offset();
    private static final long FLAGS = ibv_wc.wc_flags$offset();
    private static final long SENDER = ibv_wc.src_qp$offset();
    /** The sender's LID, the service level and the path bits fill these four bytes. */
    private static final long PATH = ibv_wc.slid$offset();

    private final long first;

    public WorkCompletions(int capacity) {
        first = RawMemory.allocate(capacity * STRIDE).address();
    }

    public void free() {
        RawMemory.free(first);
    }

    /** Returns the address to pass to the provider, for it to fill the array from this index on. */
    public long address(int index) {
        return at(index);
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

    public int length(int index) {
        return RawMemory.getInt(at(index) + LENGTH);
    }

    /** Immediate data in wire order, or the invalidated key. */
    public int tag(int index) {
        return RawMemory.getInt(at(index) + TAG);
    }

    public int flags(int index) {
        return RawMemory.getInt(at(index) + FLAGS);
    }

    public int sender(int index) {
        return RawMemory.getInt(at(index) + SENDER);
    }

    public int path(int index) {
        return RawMemory.getInt(at(index) + PATH);
    }

    /** Fills the fields that every completion has. */
    void set(int index, long id, int status, int queuePair, int opcodeOrVendorError) {
        long at = at(index);
        RawMemory.setLong(at + ID, id);
        RawMemory.setInt(at + STATUS, status);
        RawMemory.setInt(at + QUEUE_PAIR, queuePair);
        RawMemory.setInt(at + (status == SUCCESS ? OPCODE : VENDOR_ERROR), opcodeOrVendorError);
    }

    void restore(int index, long id, int opcode) {
        RawMemory.setLong(at(index) + ID, id);
        RawMemory.setInt(at(index) + OPCODE, opcode);
    }

    void setReceived(int index, int length, int flags, int tag, int sender, int path) {
        long at = at(index);
        RawMemory.setInt(at + LENGTH, length);
        RawMemory.setInt(at + FLAGS, flags);
        RawMemory.setInt(at + TAG, tag);
        RawMemory.setInt(at + SENDER, sender);
        RawMemory.setInt(at + PATH, path);
    }

    /** Rebuilds as much of a receive's completion as addressing a reply takes. */
    public static MemorySegment ofReceive(Arena arena, int flags, int path) {
        MemorySegment completion = ibv_wc.allocate(arena);
        ibv_wc.wc_flags(completion, flags);
        completion.set(JAVA_INT_UNALIGNED, PATH, path);
        return completion;
    }

    private long at(int index) {
        return RawMemory.bounded(first + index * STRIDE);
    }
}
