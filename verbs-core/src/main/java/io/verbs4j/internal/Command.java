package io.verbs4j.internal;

import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.nio.ByteOrder;

/**
 * A request's opcode, flags and traits in one int. A staged request is read in one load, so that racing threads
 * cannot pair one request's opcode with another's traits.
 */
public final class Command {
    public static final int FENCED = ibverbs_h.IBV_SEND_FENCE();
    public static final int SIGNALED = ibverbs_h.IBV_SEND_SIGNALED();
    public static final int SOLICITED = ibverbs_h.IBV_SEND_SOLICITED();
    public static final int INLINE = ibverbs_h.IBV_SEND_INLINE();
    public static final int FLAGS = 0xff;

    /** The device writes to the local memory. */
    public static final int FILLS = 1 << 8;

    public static final int RECEIVES = 1 << 9;
    public static final int ATOMIC = 1 << 10;
    /** It carries immediate data, or a key to invalidate, which share a field. */
    public static final int TAGGED = 1 << 11;

    public static final int DATAGRAM = 1 << 12;
    public static final int HAS_OPERANDS = ATOMIC | TAGGED | DATAGRAM;
    public static final int OPCODE_SHIFT = 16;

    public static final int WRITE = of(ibverbs_h.IBV_WR_RDMA_WRITE());
    public static final int WRITE_WITH_IMMEDIATE = of(ibverbs_h.IBV_WR_RDMA_WRITE_WITH_IMM()) | TAGGED;
    public static final int SEND = of(ibverbs_h.IBV_WR_SEND());
    public static final int SEND_WITH_IMMEDIATE = of(ibverbs_h.IBV_WR_SEND_WITH_IMM()) | TAGGED;
    public static final int SEND_WITH_INVALIDATE = of(ibverbs_h.IBV_WR_SEND_WITH_INV()) | TAGGED;
    public static final int READ = of(ibverbs_h.IBV_WR_RDMA_READ()) | FILLS;
    public static final int COMPARE_AND_SWAP = of(ibverbs_h.IBV_WR_ATOMIC_CMP_AND_SWP()) | FILLS | ATOMIC;
    public static final int FETCH_AND_ADD = of(ibverbs_h.IBV_WR_ATOMIC_FETCH_AND_ADD()) | FILLS | ATOMIC;
    public static final int BIND = of(ibverbs_h.IBV_WR_BIND_MW());
    public static final int INVALIDATE = of(ibverbs_h.IBV_WR_LOCAL_INV());
    public static final int RECEIVE = RECEIVES | FILLS | SIGNALED;

    private Command() {}

    private static int of(int opcode) {
        return opcode << OPCODE_SHIFT;
    }

    /** Returns 1 if the request's completion may carry its data, else 0. */
    public static int scatters(int command) {
        return (command & FILLS) == 0 ? 0 : Integer.bitCount(command & SIGNALED);
    }

    /** Immediate data travels big-endian. */
    public static int swapToOrFromWire(int immediate) {
        return ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? immediate : Integer.reverseBytes(immediate);
    }
}
