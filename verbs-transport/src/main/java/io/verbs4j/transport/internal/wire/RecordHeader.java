package io.verbs4j.transport.internal.wire;

import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * The first 8 bytes of each record in a ring: a little-endian number with the whole message's length in its lower half, then
 * the length of the record's body in 24 bits, and then its kind. The body follows, padded to a multiple of 8 bytes.
 */
public final class RecordHeader {
    /** The size of a header. */
    public static final int BYTES = Long.BYTES;

    /** How to read and write one. */
    public static final ValueLayout.OfLong LAYOUT = ValueLayout.JAVA_LONG.withOrder(ByteOrder.LITTLE_ENDIAN);

    /** The longest body. */
    public static final int MAX_BODY = FlowControl.MAX_RECORD - BYTES;

    /** The body is a whole message, or its next part. */
    public static final int DATA = 1;

    /** The body is a remote buffer, from which the receiver reads the message. */
    public static final int RENDEZVOUS = 2;

    private static final int BODY_MASK = 0xffffff;
    private static final int KIND_SHIFT = 56;

    private RecordHeader() {}

    public static long of(int kind, int bodyLength, int messageLength) {
        return (long) kind << KIND_SHIFT | (long) bodyLength << Integer.SIZE | messageLength;
    }

    public static int kind(long header) {
        return (int) (header >>> KIND_SHIFT);
    }

    public static int bodyLength(long header) {
        return (int) (header >>> Integer.SIZE) & BODY_MASK;
    }

    public static int messageLength(long header) {
        return (int) header;
    }

    /** Returns how many bytes of the ring a record with such a body takes. */
    public static int recordLength(int bodyLength) {
        return BYTES + ((bodyLength + FlowControl.ALIGNMENT - 1) & -FlowControl.ALIGNMENT);
    }
}
