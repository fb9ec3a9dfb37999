package io.verbs4j;

/**
 * How a request ended. Later releases may name statuses that are {@link #OTHER} today. In C this is
 * {@code ibv_wc_status}.
 */
public enum CompletionStatus {
    /** The request succeeded. In C this is {@code IBV_WC_SUCCESS}. */
    SUCCESS(0, ""),
    /** The message was too long for the port or the local buffer. In C this is {@code IBV_WC_LOC_LEN_ERR}. */
    LOCAL_LENGTH_ERROR(
            1,
            "The message is too long for the port or the local buffer: send less at a time, or post larger receives."),
    /** The request was inconsistent with its queue pair. In C this is {@code IBV_WC_LOC_QP_OP_ERR}. */
    LOCAL_QUEUE_PAIR_ERROR(2, "The device found the request inconsistent with its queue pair: see the kernel log."),
    /** The device could not reach the local memory: its region was closed, or it is a GPU's and the host blocks that. In
     * C this is {@code IBV_WC_LOC_PROT_ERR}. */
    LOCAL_PROTECTION_ERROR(4, "The local region is no longer registered: keep it open until its requests complete."),
    /**
     * The queue pair had already failed, so the request was not carried out. In C this is {@code IBV_WC_WR_FLUSH_ERR}.
     */
    FLUSHED(5, "The queue pair had already failed: the first failed completion names the cause."),
    /** A memory window could not be bound. In C this is {@code IBV_WC_MW_BIND_ERR}. */
    WINDOW_BIND_ERROR(6, "The window could not be bound: invalidate it first, and check the region's access."),
    /** The peer's answer made no sense. In C this is {@code IBV_WC_BAD_RESP_ERR}. */
    BAD_RESPONSE(7, "The peer's answer made no sense: check that both sides use the same MTU."),
    /** The peer's queue pair refused the operation. In C this is {@code IBV_WC_REM_INV_REQ_ERR}. */
    REMOTE_INVALID_REQUEST(
            9,
            "The peer refused the operation: check that its queue pair allows this verb and this many outstanding"
                    + " reads, that its receive is large enough, and that both sides use the same MTU."),
    /**
     * The key, the range or the access did not match a region of the peer. In C this is {@code IBV_WC_REM_ACCESS_ERR}.
     */
    REMOTE_ACCESS_ERROR(
            10,
            "The peer denied access: check that its region is still open, covers the whole range and grants this"
                    + " access."),
    /** The peer could not carry out a valid request. In C this is {@code IBV_WC_REM_OP_ERR}. */
    REMOTE_OPERATION_ERROR(11, "The peer could not carry out the request: see its kernel log."),
    /** The peer did not acknowledge the request. In C this is {@code IBV_WC_RETRY_EXC_ERR}. */
    RETRY_EXCEEDED(
            12,
            "The peer did not answer: check that it is still running, that the two GIDs or LIDs can reach each other"
                    + " (the same RoCE version, UDP port 4791 open), and that the whole path carries this MTU."),
    /** The peer had no receive posted. In C this is {@code IBV_WC_RNR_RETRY_EXC_ERR}. */
    RECEIVER_NOT_READY(13, "The peer had no receive posted: post receives before it is sent to."),
    /** An SRD peer has no such queue pair. In C this is {@code IBV_WC_REM_INV_RD_REQ_ERR}. */
    REMOTE_INVALID_DESTINATION(15, "The peer has no such queue pair: check that it is still running."),
    /** An SRD peer did not answer. In C this is {@code IBV_WC_RESP_TIMEOUT_ERR}. */
    RESPONSE_TIMEOUT(20, "The peer did not answer: check that it is still running."),
    /** The device has failed. In C this is {@code IBV_WC_FATAL_ERR}. */
    FATAL_ERROR(19, "The device has failed: see the kernel log."),
    /** Any other status; the message of {@link Completions#requireSuccess()} gives its number. */
    OTHER(-1, "See ibv_poll_cq(3) and the kernel log.");

    private static final CompletionStatus[] ALL = values();

    private static final String BLOCKED_PEER_TO_PEER =
            "PCIe access control (ACS) or the IOMMU usually keeps the NIC from reaching it: run 'verbs4j doctor' on that host.";

    final int code;
    private final String advice;

    CompletionStatus(int code, String advice) {
        this.code = code;
        this.advice = advice;
    }

    static CompletionStatus of(int code) {
        for (CompletionStatus status : ALL) {
            if (status.code == code) {
                return status;
            }
        }
        return OTHER;
    }

    boolean isLocal() {
        return this == LOCAL_LENGTH_ERROR || this == LOCAL_QUEUE_PAIR_ERROR || this == LOCAL_PROTECTION_ERROR;
    }

    /** The argument says whether local memory may be a GPU's. Whether the peer's is, only the peer knows. */
    String advice(boolean deviceMemory) {
        if (this == LOCAL_PROTECTION_ERROR && deviceMemory) {
            return "The NIC could not reach the local memory. If that is a GPU's, " + BLOCKED_PEER_TO_PEER
                    + " Otherwise, keep its region open until its requests complete.";
        }
        return this == REMOTE_OPERATION_ERROR ? advice + " If its memory is a GPU's, " + BLOCKED_PEER_TO_PEER : advice;
    }
}
