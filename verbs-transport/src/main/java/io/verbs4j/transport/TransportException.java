package io.verbs4j.transport;

import io.verbs4j.transport.internal.engine.Failure;
import org.jspecify.annotations.Nullable;

/** Says why a request failed, or why an endpoint has ended. */
public final class TransportException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The kinds of failure. Later releases may add some. */
    public enum Reason {
        /** This side closed the endpoint or its transport. */
        CLOSED,
        /** The peer closed its endpoint, and all its messages were sent before. */
        PEER_CLOSED,
        /** The peer has failed, was killed, is frozen, or can be reached on no rail any more. */
        CONNECTION_LOST,
        /** Nothing listens at the address, the listener refused, or no rail leads there. */
        UNREACHABLE,
        /** A request, a connection attempt or the wait for a buffer took too long. */
        TIMED_OUT,
        /** A read or a write named a grant that had been revoked, or keys that were never granted. */
        ACCESS_DENIED,
        /** The peer sent something that the protocol does not allow. */
        PROTOCOL_ERROR,
        /** The handler threw the exception that is this one's cause. */
        HANDLER_FAILED,
        /** Too many requests were pending. A read, a write or a grant fails alone, but after a message the endpoint ends. */
        QUEUE_FULL,
        /** This host could not provide memory or another resource. */
        OUT_OF_RESOURCES
    }

    /** The kind of failure. */
    private final Reason reason;

    /**
     * Creates one, for example in a test.
     *
     * @param reason the kind of failure
     * @param message the cause and the cure
     */
    public TransportException(Reason reason, String message) {
        this(reason, message, null);
    }

    TransportException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    static TransportException of(Failure failure) {
        return new TransportException(Reason.valueOf(failure.kind().name()), failure.message(), failure.cause());
    }

    /** {@return the kind of failure} */
    public Reason reason() {
        return reason;
    }
}
