package io.verbs4j.transport;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The time limits of one connection. The caller holds the connection's lock. */
final class Deadlines {
    private final Connection connection;
    private final Watchdog clock;
    private final Duration connectTimeout;
    private long lastHeardAt;
    private long requestTimeoutNanos = TimeUnit.SECONDS.toNanos(60);
    private long requestTimeoutSetAt;

    Deadlines(Connection connection, Duration connectTimeout) {
        this.connection = connection;
        this.connectTimeout = connectTimeout;
        clock = connection.transport.watchdog;
        lastHeardAt = clock.now();
    }

    void onHeard() {
        lastHeardAt = clock.now();
    }

    void setRequestTimeout(long nanos) {
        requestTimeoutNanos = nanos;
        requestTimeoutSetAt = clock.now();
    }

    /** Ends a connection that has taken too long to open. */
    void checkConnecting() {
        if (clock.hasPassed(lastHeardAt, TimeUnit.NANOSECONDS.convert(connectTimeout))) {
            connection.end(
                    TransportException.Reason.TIMED_OUT,
                    "Connecting to " + connection.peer() + " took more than " + connectTimeout.toMillis()
                            + " ms. Check that it is a verbs4j transport, and that no firewall is in the way.",
                    null);
        }
    }

    /** Ends an open connection whose peer is silent, or whose oldest message or transfer has waited too long. */
    void checkOpen(@Nullable Request oldestMessage, @Nullable Request oldestTransfer) {
        Duration peerTimeout = connection.transport.options.peerTimeout();
        if (clock.hasPassed(lastHeardAt, peerTimeout.toNanos())) {
            connection.end(
                    TransportException.Reason.CONNECTION_LOST,
                    "The peer at " + connection.peer() + " is frozen or cut off: it was silent for "
                            + peerTimeout.toMillis() + " ms.",
                    null);
        } else if (isOverdue(oldestMessage) || isOverdue(oldestTransfer)) {
            connection.end(
                    TransportException.Reason.TIMED_OUT,
                    "A request to " + connection.peer() + " waited for more than " + requestTimeoutNanos / 1_000_000
                            + " ms. The peer is not taking messages, or the link is too slow.",
                    null);
        }
    }

    private boolean isOverdue(@Nullable Request request) {
        return request != null
                && clock.hasPassed(Math.max(request.startedAt, requestTimeoutSetAt), requestTimeoutNanos);
    }
}
