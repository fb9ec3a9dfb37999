package io.verbs4j.transport.internal.engine;

import org.jspecify.annotations.Nullable;

/** Why a request has failed or a connection has ended. The public API turns it into an exception. */
public record Failure(Kind kind, String message, @Nullable Throwable cause) {
    /** They have the names and the meanings of the public API's reasons. */
    public enum Kind {
        CLOSED,
        PEER_CLOSED,
        CONNECTION_LOST,
        UNREACHABLE,
        TIMED_OUT,
        ACCESS_DENIED,
        PROTOCOL_ERROR,
        HANDLER_FAILED,
        QUEUE_FULL,
        OUT_OF_RESOURCES;

        public Failure because(String message) {
            return new Failure(this, message, null);
        }

        public Failure because(String message, @Nullable Throwable cause) {
            return new Failure(this, message, cause);
        }
    }
}
