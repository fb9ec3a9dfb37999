package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibverbs_h;

/** The types of queue pair. */
enum Transport {
    RC(ibverbs_h.IBV_QPT_RC()),
    UC(ibverbs_h.IBV_QPT_UC()),
    UD(ibverbs_h.IBV_QPT_UD());

    final int code;

    Transport(int code) {
        this.code = code;
    }
}
