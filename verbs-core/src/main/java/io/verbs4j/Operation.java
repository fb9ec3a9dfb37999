package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibverbs_h;

/** What a successful request did. Later releases may name operations that are {@link #OTHER} today. */
public enum Operation {
    /** A send of any kind. */
    SEND(ibverbs_h.IBV_WC_SEND()),
    /** A write, with or without immediate data. */
    WRITE(ibverbs_h.IBV_WC_RDMA_WRITE()),
    /** A read. */
    READ(ibverbs_h.IBV_WC_RDMA_READ()),
    /** A compare-and-swap, whether or not it swapped. */
    COMPARE_AND_SWAP(ibverbs_h.IBV_WC_COMP_SWAP()),
    /** A fetch-and-add. */
    FETCH_AND_ADD(ibverbs_h.IBV_WC_FETCH_ADD()),
    /** A memory window was bound. */
    BIND(ibverbs_h.IBV_WC_BIND_MW()),
    /** A memory window was invalidated. */
    INVALIDATE(ibverbs_h.IBV_WC_LOCAL_INV()),
    /** A receive got a peer's send. */
    RECEIVE(ibverbs_h.IBV_WC_RECV()),
    /** A receive got the immediate data of a peer's write; its own buffer is untouched. */
    RECEIVE_AFTER_WRITE(ibverbs_h.IBV_WC_RECV_RDMA_WITH_IMM()),
    /** Anything else. */
    OTHER(-1);

    private static final Operation[] ALL = values();

    private final int code;

    Operation(int code) {
        this.code = code;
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
