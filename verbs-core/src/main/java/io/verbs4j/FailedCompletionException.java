package io.verbs4j;

/**
 * A request completed with an error. Later requests on its queue are flushed, until the queue pair is reset. Only an {@link SrdQueuePair}
 * goes on working after its peer's error.
 */
public final class FailedCompletionException extends VerbsException {
    private static final long serialVersionUID = 1;

    /** Why the request failed. */
    private final CompletionStatus status;

    /** The request's identifier. */
    private final long id;

    /**
     * Creates the exception.
     *
     * @param status why the request failed
     * @param id the request's identifier
     * @param queuePair the number of its queue pair
     */
    public FailedCompletionException(CompletionStatus status, long id, int queuePair) {
        this(status.code, id, queuePair, 0, false, false);
    }

    /** The last two arguments say whether the domain has had a GPU's or another device's memory, and whether the device is an EFA. */
    FailedCompletionException(int code, long id, int queuePair, int vendorError, boolean deviceMemory, boolean srd) {
        super(
                "ibv_poll_cq",
                0,
                "A request on queue pair 0x" + Integer.toHexString(queuePair) + " failed with status " + code + ", "
                        + CompletionStatus.of(code) + " (vendor error 0x" + Integer.toHexString(vendorError) + "). "
                        + SrdAdvice.of(srd ? vendorError : 0)
                                .orElseGet(() -> CompletionStatus.of(code).advice(deviceMemory)));
        status = CompletionStatus.of(code);
        this.id = id;
    }

    /** {@return why the request failed} */
    public CompletionStatus status() {
        return status;
    }

    /** {@return the identifier that the request was given} */
    public long id() {
        return id;
    }
}
