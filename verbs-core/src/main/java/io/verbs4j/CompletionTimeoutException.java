package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import java.time.Duration;

/** No completion arrived in time. The requests stay posted, and may still complete. */
public final class CompletionTimeoutException extends VerbsException {
    private static final long serialVersionUID = 1;

    /**
     * Creates the exception.
     *
     * @param timeout how long was waited
     */
    public CompletionTimeoutException(Duration timeout) {
        super(
                "ibv_poll_cq",
                Errno.ETIMEDOUT,
                "No completion arrived within " + timeout.toMillis() + " ms. Only signaled requests complete;"
                        + " if one is outstanding, check that the peer is connected and reachable.");
    }
}
