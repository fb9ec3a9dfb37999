package io.verbs4j.transport.internal.engine;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The time limits of an open connection. Each check throws {@link FatalException} when its limit has passed. */
final class Deadlines {
    /** A message may pause for so many peer timeouts in its middle. */
    private static final int TIMEOUTS_IN_MESSAGE = 2;

    /** Beyond that, it must arrive at 100 kB/s. */
    private static final long NANOS_PER_BYTE = 10_000;

    /** Linux repeats a TCP segment for a little over 15 minutes. */
    private static final long TCPS_OUTAGE = TimeUnit.MINUTES.toNanos(16);

    private final Agent agent;
    private final Clock clock;
    private final long peerTimeout;
    private volatile long lastHeardAt;
    private boolean waitsAsTcp;
    private long requestTimeout;
    private long requestTimeoutSetAt;
    private long lastReceived;
    private long lastReceivedAt;
    private long lastProgress;
    private long lastProgressAt = Long.MAX_VALUE;

    Deadlines(Agent agent) {
        this.agent = agent;
        clock = agent.clock;
        peerTimeout = agent.host.peerTimeout.toNanos();
        // A request outlives every outage that its connection does.
        requestTimeout = peerTimeout + TimeUnit.MINUTES.toNanos(1);
        onHeard();
    }

    void onHeard() {
        if (lastHeardAt != clock.time()) { // Most packets then cost no fence.
            lastHeardAt = clock.time();
        }
    }

    void setRequestTimeout(long nanos) {
        requestTimeout = nanos;
        requestTimeoutSetAt = clock.time();
    }

    /** A frozen peer is then waited for as long as its host answers on a rail and on the control connection. */
    void setWaitsAsTcp(boolean waits) {
        waitsAsTcp = waits;
    }

    /** Any thread may ask. */
    boolean isSilentFor(long nanos) {
        return clock.hasPassed(lastHeardAt, nanos);
    }

    long silenceEndsAt() {
        return lastHeardAt + longestSilence();
    }

    private long longestSilence() {
        return waitsAsTcp ? TCPS_OUTAGE : peerTimeout;
    }

    void checkSilence(Rails rails) {
        if (isSilentFor(longestSilence()) && !(waitsAsTcp && rails.forMessages() != null)) {
            String silence = "The peer at " + agent.peer() + " is frozen or cut off: it was silent for "
                    + TimeUnit.NANOSECONDS.toMillis(longestSilence()) + " ms.";
            throw new FatalException(Failure.Kind.CONNECTION_LOST.because(
                    rails.forMessages() == null ? silence + " No rail leads to it. " + rails.lastFailure() : silence));
        }
    }

    void checkRequest(@Nullable Operation oldest) {
        if (oldest != null && isOverdue(oldest)) {
            throw new FatalException(
                    Failure.Kind.TIMED_OUT.because(
                            "A request to " + agent.peer()
                                    + " waited for more than " + TimeUnit.NANOSECONDS.toMillis(requestTimeout)
                                    + " ms. The peer is not taking messages or has no memory for them, the link is too slow, or a driver hangs."));
        }
    }

    boolean isOverdue(Operation request) {
        return isOverdue(request.startedAt);
    }

    private boolean isOverdue(long since) {
        return clock.hasPassed(Math.max(since, requestTimeoutSetAt), requestTimeout);
    }

    /** A long message has its memory from its first byte on, so a peer must not take for ever to send the rest. */
    void checkHalfSent(Receiver receiver) {
        int length = receiver.halfSentLength();
        if (length == 0 || receiver.received() > lastReceived) {
            lastReceived = receiver.received();
            lastReceivedAt = clock.time();
        }
        long pause = TIMEOUTS_IN_MESSAGE * peerTimeout;
        if (length > 0
                && !waitsAsTcp
                && (clock.hasPassed(lastReceivedAt, pause)
                        || clock.hasPassed(receiver.bodyBeganAt(), pause + length * NANOS_PER_BYTE))) {
            throw new FatalException(Failure.Kind.TIMED_OUT.because("The peer at " + agent.peer()
                    + " began a message of " + length + " bytes, and did not send the rest in time."));
        }
    }

    /** Returns whether a stream that is ending has made no progress for as long as a request may wait. */
    boolean isEndOverdue(boolean ending, long progress) {
        if (!ending || progress > lastProgress) {
            lastProgress = progress;
            lastProgressAt = Long.MAX_VALUE;
        }
        lastProgressAt = ending ? Math.min(lastProgressAt, clock.time()) : lastProgressAt;
        return ending && isOverdue(lastProgressAt);
    }
}
