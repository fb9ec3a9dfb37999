package io.verbs4j.transport.internal.wire;

import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * The first 8 bytes of each record in a stream: a little-endian number with the body's length in its lower half, then the
 * record's sequence number in 24 bits, and then its kind. The body follows, padded with zeros to a multiple of 8 bytes.
 */
public final class RecordHeader {
    /** The size of a header. Every position in a stream is a multiple of it. */
    public static final int BYTES = Long.BYTES;

    /** How to read and write one. */
    public static final ValueLayout.OfLong LAYOUT = ValueLayout.JAVA_LONG.withOrder(ByteOrder.LITTLE_ENDIAN);

    /** The longest message that needs no memory of its own at the receiver. */
    public static final int MAX_SHORT = 8184;

    /** The body is a message. */
    public static final int MESSAGE = 1;

    /** The body is the {@link GrantKeys} of a message, which the receiver reads. */
    public static final int PULL = 2;

    /** The sender sends no more messages, but goes on receiving. */
    public static final int END_OF_OUTPUT = 3;

    /** The sender is shutting down, and starts no more requests. */
    public static final int LAST = 4;

    /** It is {@link #LAST} from a sender that has taken messages which its handler will never get. */
    public static final int LAST_AFTER_DROPPING = 5;

    private static final int SEQUENCE_MASK = 0xffffff;
    private static final int KIND_SHIFT = 56;

    private RecordHeader() {}

    public static long of(int kind, int sequence, int length) {
        return (long) kind << KIND_SHIFT | (long) (sequence & SEQUENCE_MASK) << Integer.SIZE | length;
    }

    public static int kind(long header) {
        return (int) (header >>> KIND_SHIFT);
    }

    public static boolean hasSequence(long header, int sequence) {
        return (((int) (header >>> Integer.SIZE) ^ sequence) & SEQUENCE_MASK) == 0;
    }

    public static int length(long header) {
        return (int) header;
    }

    /** Returns how many bytes a body takes with its padding. */
    public static int padded(int length) {
        return (length + BYTES - 1) & -BYTES;
    }
}
