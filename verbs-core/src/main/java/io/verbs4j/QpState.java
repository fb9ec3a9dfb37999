package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibverbs_h;

/** What a queue pair can do. Later releases may add states. In C this is {@code ibv_qp_state}. */
public enum QpState {
    /** Just created, or reset. In C this is {@code IBV_QPS_RESET}. */
    RESET(ibverbs_h.IBV_QPS_RESET()),
    /** Bound to its port: receives can be posted. In C this is {@code IBV_QPS_INIT}. */
    INIT(ibverbs_h.IBV_QPS_INIT()),
    /** Ready to receive: the peer can send, read and write. In C this is {@code IBV_QPS_RTR}. */
    READY_TO_RECEIVE(ibverbs_h.IBV_QPS_RTR()),
    /** Ready to send: requests can be posted. In C this is {@code IBV_QPS_RTS}. */
    READY_TO_SEND(ibverbs_h.IBV_QPS_RTS()),
    /**
     * An unreliable queue pair's send has failed: later ones are flushed, while receives go on. In C this is
     * {@code IBV_QPS_SQE}.
     */
    SEND_ERROR(ibverbs_h.IBV_QPS_SQE()),
    /** Failed or disconnected: every request is flushed. In C this is {@code IBV_QPS_ERR}. */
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
