package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.provider.WorkRequestBits;
import java.util.Arrays;

/**
 * What a request does. Later releases may name operations that are {@link #OTHER} today. In C this is
 * {@code ibv_wc_opcode}.
 */
public enum Operation {
    /** A send of any kind. In C this is {@code IBV_WC_SEND}. */
    SEND(ibverbs_h.IBV_WC_SEND(), WorkRequestBits.IS_SEND),
    /** A write, with or without immediate data. In C this is {@code IBV_WC_RDMA_WRITE}. */
    WRITE(ibverbs_h.IBV_WC_RDMA_WRITE(), WorkRequestBits.IS_WRITE),
    /** A read. In C this is {@code IBV_WC_RDMA_READ}. */
    READ(ibverbs_h.IBV_WC_RDMA_READ(), WorkRequestBits.IS_READ),
    /** A compare-and-swap, whether or not it swapped. In C this is {@code IBV_WC_COMP_SWAP}. */
    COMPARE_AND_SWAP(ibverbs_h.IBV_WC_COMP_SWAP(), WorkRequestBits.IS_COMPARE_AND_SWAP),
    /** A fetch-and-add. In C this is {@code IBV_WC_FETCH_ADD}. */
    FETCH_AND_ADD(ibverbs_h.IBV_WC_FETCH_ADD(), WorkRequestBits.IS_FETCH_AND_ADD),
    /** A memory window was bound. In C this is {@code IBV_WC_BIND_MW}. */
    BIND(ibverbs_h.IBV_WC_BIND_MW(), WorkRequestBits.IS_BIND),
    /** A memory window was invalidated. In C this is {@code IBV_WC_LOCAL_INV}. */
    INVALIDATE(ibverbs_h.IBV_WC_LOCAL_INV(), WorkRequestBits.IS_INVALIDATE),
    /** A receive got a peer's send. In C this is {@code IBV_WC_RECV}. */
    RECEIVE(ibverbs_h.IBV_WC_RECV(), 0),
    /**
     * A receive got the immediate data of a peer's write; its own buffer is untouched. In C this is
     * {@code IBV_WC_RECV_RDMA_WITH_IMM}.
     */
    RECEIVE_AFTER_WRITE(ibverbs_h.IBV_WC_RECV_RDMA_WITH_IMM(), 0),
    /** Anything else. */
    OTHER(-1, 0);

    private static final Operation[] ALL = values();

    /** Its bit in a request, or 0 if it is not posted to a send queue. */
    final int bit;

    private final int code;

    Operation(int code, int bit) {
        this.bit = bit;
        this.code = code;
    }

    static Operation ofRequest(int command) {
        return Arrays.stream(ALL)
                .filter(operation -> (command & operation.bit) != 0)
                .findFirst()
                .orElse(OTHER);
    }

    static Operation of(int code) {
        for (Operation operation : ALL) {
            if (operation.code == code) {
                return operation;
            }
        }
        return OTHER;
    }
}
