package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.ControlPacket;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The short words that two engines exchange beside their streams, each once and in order. They are kept until the peer has heard
 * them, so that they can be repeated on another rail.
 */
final class Notices {
    /** There is one for each grant of either side, and a question or an answer for each transfer on each rail. */
    private static final int MAX_UNHEARD = 1 << 20;

    private static final int BODY_BYTES_EACH = Long.BYTES - 1;

    private final Agent agent;

    /** A notice lies at its number, modulo the length. */
    private long[] ring = new long[2];

    private long acknowledged;
    private long sent;
    private long added;
    private long heard;
    private @Nullable ByteBuffer body;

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

    /** Adds a notice that has more to say than its value holds. Its body goes ahead of it. */
    void add(int kind, byte[] bytes) {
        for (int at = 0; at < bytes.length; at += BODY_BYTES_EACH) {
            add(
                    ControlPacket.BODY,
                    ByteBuffer.wrap(Arrays.copyOfRange(bytes, at, at + Long.BYTES))
                                    .getLong()
                            >>> Byte.SIZE);
        }
        add(kind, 0);
    }

    void addToBody(long value) {
        ByteBuffer bytes = body == null ? ByteBuffer.allocate(ControlPacket.MAX_BODY_BYTES + 1) : body;
        body = bytes;
        agent.require(bytes.remaining() >= Long.BYTES, "it sent a notice that is too long");
        bytes.putLong(bytes.position(), value << Byte.SIZE).position(bytes.position() + BODY_BYTES_EACH);
    }

    /** Reads the body that has come ahead of the peer's notice. */
    <T> T takeBody(Function<ByteBuffer, T> reader) {
        ByteBuffer bytes = body == null ? ByteBuffer.allocate(0) : body.flip();
        body = null;
        try {
            return reader.apply(bytes);
        } catch (BufferUnderflowException | IllegalArgumentException malformed) {
            throw agent.breach("it sent a malformed notice");
        }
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
