package io.verbs4j;

import io.verbs4j.internal.telemetry.FlightEvents;

/** A verb failed. The message names the verb, the system's error and the likely cure. */
public class VerbsException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The native function that failed. */
    private final String verb;

    /** The system's error number, or 0. */
    private final int errno;

    /**
     * Creates the exception.
     *
     * @param verb the native function that failed
     * @param errno the system's error number, or 0
     * @param message the cause and the cure
     */
    public VerbsException(String verb, int errno, String message) {
        super(message);
        this.verb = verb;
        this.errno = errno;
        if (!(this instanceof CompletionTimeoutException)) { // an idle program has those all the time
            FlightEvents.failure(verb, errno, message);
        }
    }

    /** {@return the native function that failed, such as {@code ibv_reg_mr}} */
    public String verb() {
        return verb;
    }

    /** {@return the system's error number, or 0 if the failure has none} */
    public int errno() {
        return errno;
    }
}
