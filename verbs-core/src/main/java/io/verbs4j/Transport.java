package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.provider.WorkRequestBits;

/** The types of queue pair. */
enum Transport {
    RC(ibverbs_h.IBV_QPT_RC(), WorkRequestBits.OPERATIONS),
    UC(ibverbs_h.IBV_QPT_UC(), WorkRequestBits.IS_SEND | WorkRequestBits.IS_WRITE | WorkRequestBits.WINDOW_OPERATIONS),
    UD(ibverbs_h.IBV_QPT_UD(), WorkRequestBits.IS_SEND),
    SRD(ibverbs_h.IBV_QPT_DRIVER(), WorkRequestBits.IS_SEND | WorkRequestBits.IS_READ | WorkRequestBits.IS_WRITE);

    final int code;
    /** The bits of the operations that it allows. */
    final int operations;

    Transport(int code, int operations) {
        this.operations = operations;
        this.code = code;
    }

    /** Whether each request names its destination. */
    boolean hasDatagrams() {
        return this == UD || this == SRD;
    }
}
