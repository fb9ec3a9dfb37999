package io.verbs4j.cm;

import io.verbs4j.VerbsException;
import java.util.Optional;

/**
 * How a connection has ended.
 *
 * @param reason who or what ended it
 * @param cause the failure, if there was one on this side
 */
public record Disconnection(Reason reason, Optional<VerbsException> cause) {
    /** Who or what ended a connection. Later releases may add reasons. */
    public enum Reason {
        /** This program disconnected or closed it, or stopped its queue pair. */
        LOCAL,
        /** The peer disconnected, its process ended, or its queue pair failed. */
        PEER,
        /** The queue pair or its completion queue has failed. A new connection may well work. */
        QUEUE_PAIR_FAILED,
        /** The device was reset or removed. Close everything on it, and connect again once it is back. */
        DEVICE_FAILED
    }
}
