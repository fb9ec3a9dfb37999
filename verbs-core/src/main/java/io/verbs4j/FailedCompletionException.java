package io.verbs4j;

/** A request completed with an error. Later requests on its queue are flushed, until the queue pair is reset. */
public final class FailedCompletionException extends VerbsException {
    private static final long serialVersionUID = 1;

    /** Why the request failed. */
    private final CompletionStatus status;

    /** The request's identifier. */
    private final long id;

    FailedCompletionException(CompletionStatus status, int code, long id, int queuePair, int vendorError) {
        super(
                "ibv_poll_cq",
                0,
                "A request on queue pair 0x" + Integer.toHexString(queuePair) + " failed with status " + code + ", "
                        + status + " (vendor error 0x" + Integer.toHexString(vendorError) + "). " + status.advice());
        this.status = status;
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
