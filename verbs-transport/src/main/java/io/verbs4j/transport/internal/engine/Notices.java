package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.ControlPacket;
import java.util.Arrays;

/**
 * The short words that two engines exchange beside their streams, each once and in order. They are kept until the peer has heard
 * them, so that they can be repeated on another rail.
 */
final class Notices {
    /** Each grant of either side accounts for one at most. */
    private static final int MAX_UNHEARD = 3 * Grants.MAX_OPEN;

    private final Agent agent;

    /** A notice lies at its number, modulo the length. */
    private long[] ring = new long[2];

    private long acknowledged;
    private long sent;
    private long added;
    private long heard;

    Notices(Agent agent) {
        this.agent = agent;
    }

    void add(int kind, long value) {
        agent.require(added - acknowledged < MAX_UNHEARD, "it takes no notices");
        if (added - acknowledged == ring.length) {
            long[] larger = Arrays.copyOf(ring, 2 * ring.length);
            System.arraycopy(ring, 0, larger, ring.length, ring.length);
            ring = larger;
        }
        ring[(int) (added++ % ring.length)] = ControlPacket.notice(kind, value);
        agent.touch();
    }

    boolean hasUnsent() {
        return sent < added;
    }

    /** Returns the number of the next notice to send. */
    long sent() {
        return sent;
    }

    long takeUnsent() {
        return ring[(int) (sent++ % ring.length)];
    }

    void sendAgain() {
        sent = acknowledged;
    }

    void onAcknowledged(long count) {
        agent.require(count >= acknowledged && count <= added, "it heard a notice that was never sent");
        acknowledged = count;
        sent = Math.max(sent, count);
    }

    /** Returns how many of the peer's notices have been heard. */
    long heard() {
        return heard;
    }

    /** Counts the peer's notice with this number, and returns false if it is a repetition. */
    boolean hear(long number) {
        agent.require(number >= 0 && number <= heard, "it left a notice out");
        boolean isNew = number == heard;
        heard += isNew ? 1 : 0;
        return isNew;
    }
}
