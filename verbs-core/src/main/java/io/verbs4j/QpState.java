package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibverbs_h;

/** What a queue pair can do. Later releases may add states. */
public enum QpState {
    /** Just created, or reset. */
    RESET(ibverbs_h.IBV_QPS_RESET()),
    /** Bound to its port: receives can be posted. */
    INIT(ibverbs_h.IBV_QPS_INIT()),
    /** Ready to receive: the peer can send, read and write. */
    READY_TO_RECEIVE(ibverbs_h.IBV_QPS_RTR()),
    /** Ready to send: requests can be posted. */
    READY_TO_SEND(ibverbs_h.IBV_QPS_RTS()),
    /** An unreliable queue pair's send has failed: later ones are flushed, while receives go on. */
    SEND_ERROR(ibverbs_h.IBV_QPS_SQE()),
    /** Failed or disconnected: every request is flushed. */
    ERROR(ibverbs_h.IBV_QPS_ERR());

    final int code;

    QpState(int code) {
        this.code = code;
    }

    static QpState of(int code) {
        for (QpState state : values()) {
            if (state.code == code) {
                return state;
            }
        }
        return ERROR;
    }
}
