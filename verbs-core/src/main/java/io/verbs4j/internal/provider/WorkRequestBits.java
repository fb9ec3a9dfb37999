package io.verbs4j.internal.provider;

import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.nio.ByteOrder;

/**
 * A request's opcode, flags and traits in one int. A staged request is read in one load, so that racing threads
 * cannot pair one request's opcode with another's traits.
 */
public final class WorkRequestBits {
    public static final int FENCED = ibverbs_h.IBV_SEND_FENCE();
    public static final int SIGNALED = ibverbs_h.IBV_SEND_SIGNALED();
    public static final int SOLICITED = ibverbs_h.IBV_SEND_SOLICITED();
    public static final int INLINE = ibverbs_h.IBV_SEND_INLINE();
    public static final int FLAGS = 0xff;

    /** The device writes to the local memory. */
    public static final int FILLS = 1 << 8;

    public static final int RECEIVES = 1 << 9;
    public static final int DATAGRAM = 1 << 10;
    // One bit for each operation that a queue pair can be created with or without.
    public static final int IS_SEND = 1 << 11;
    public static final int IS_WRITE = 1 << 12;
    public static final int IS_READ = 1 << 13;
    public static final int IS_COMPARE_AND_SWAP = 1 << 14;
    public static final int IS_FETCH_AND_ADD = 1 << 15;
    public static final int IS_BIND = 1 << 16;
    public static final int IS_INVALIDATE = 1 << 17;
    public static final int ATOMIC_OPERATIONS = IS_COMPARE_AND_SWAP | IS_FETCH_AND_ADD;
    public static final int WINDOW_OPERATIONS = IS_BIND | IS_INVALIDATE;
    public static final int OPERATIONS = IS_SEND | IS_WRITE | IS_READ | ATOMIC_OPERATIONS | WINDOW_OPERATIONS;

    /** The provider itself follows the local address of a request that has one of these bits. */
    public static final int FOLLOWED_BY_CPU = INLINE | RECEIVES;

    static final int OPCODE_SHIFT = 24;

    public static final int WRITE = of(ibverbs_h.IBV_WR_RDMA_WRITE()) | IS_WRITE;
    public static final int WRITE_WITH_IMMEDIATE = of(ibverbs_h.IBV_WR_RDMA_WRITE_WITH_IMM()) | IS_WRITE;
    public static final int SEND = of(ibverbs_h.IBV_WR_SEND()) | IS_SEND;
    public static final int SEND_WITH_IMMEDIATE = of(ibverbs_h.IBV_WR_SEND_WITH_IMM()) | IS_SEND;
    public static final int SEND_WITH_INVALIDATE = of(ibverbs_h.IBV_WR_SEND_WITH_INV()) | IS_SEND;
    public static final int READ = of(ibverbs_h.IBV_WR_RDMA_READ()) | IS_READ | FILLS;
    public static final int COMPARE_AND_SWAP = of(ibverbs_h.IBV_WR_ATOMIC_CMP_AND_SWP()) | IS_COMPARE_AND_SWAP | FILLS;
    public static final int FETCH_AND_ADD = of(ibverbs_h.IBV_WR_ATOMIC_FETCH_AND_ADD()) | IS_FETCH_AND_ADD | FILLS;
    public static final int BIND = of(ibverbs_h.IBV_WR_BIND_MW()) | IS_BIND;
    public static final int INVALIDATE = of(ibverbs_h.IBV_WR_LOCAL_INV()) | IS_INVALIDATE;
    public static final int RECEIVE = RECEIVES | FILLS | SIGNALED;

    private WorkRequestBits() {}

    private static int of(int opcode) {
        return opcode << OPCODE_SHIFT;
    }

    /** Immediate data travels big-endian. */
    public static int swapToOrFromWire(int immediate) {
        return ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? immediate : Integer.reverseBytes(immediate);
    }
}
