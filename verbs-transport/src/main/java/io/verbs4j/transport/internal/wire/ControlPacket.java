package io.verbs4j.transport.internal.wire;

/**
 * The fields of a packet that carries no bytes of the stream. Each is a little-endian number of 8 bytes, and the constants are
 * their offsets. A receiver handles such a packet at once, even while it takes no messages.
 */
public final class ControlPacket {
    /** The {@link PacketHeader}. */
    public static final int HEADER = 0;

    /** The position in the stream at which the sender's next packet on this rail starts. */
    public static final int POSITION = 8;

    /** How many of the other side's messages the sender has read. */
    public static final int PULLED = 16;

    /** How many of the other side's notices the sender has heard. */
    public static final int HEARD = 24;

    /** How many notices the sender has sent before this packet's first. */
    public static final int FIRST_NOTICE = 32;

    /** The notices fill the rest. Each has its kind in the highest byte, and a value below that. */
    public static final int NOTICES = 40;

    /** The size of the longest such packet. */
    public static final int MAX_BYTES = 128;

    /** A notice that the sender's end of the rail with this number has stopped. */
    public static final int RAIL_STOPPED = 1;

    /** A notice that the sender revokes its grant with this identity. */
    public static final int REVOKE = 2;

    /** A notice that the sender has finished with the revoked grant, and will never use it again. */
    public static final int RELEASED = 3;

    /** A notice that the sender's handler has been running for a while, and that its messages wait for room. */
    public static final int STUCK = 4;

    /** A notice that has the next seven bytes of the body of a later notice. */
    public static final int BODY = 5;

    /** A notice that ends the body of a {@link KeyQuestion}. */
    public static final int QUESTION = 6;

    /** A notice that ends the body of a {@link KeyAnswer}. */
    public static final int ANSWER = 7;

    /** A notice that ends the body of a {@link DoorNotice}: the sender has created a door on that rail. */
    public static final int DOOR_OFFER = 8;

    /** A notice that ends the body of a {@link DoorNotice}: the sender has connected a link to the door. */
    public static final int DOOR_ANSWER = 9;

    /** A notice that the sender's door on the rail with this number is connected. */
    public static final int DOOR_OPEN = 10;

    /** A notice that the sender's door on the rail with this number has no keys, and gets none until the peer has left it. */
    public static final int DOOR_CLOSING = 11;

    /** A notice that the sender has closed its link to the door on the rail with this number. */
    public static final int DOOR_LEFT = 12;

    /** The size of the longest body of a notice. */
    public static final int MAX_BODY_BYTES = 140;

    private static final int KIND_SHIFT = 56;

    private ControlPacket() {}

    public static long notice(int kind, long value) {
        return (long) kind << KIND_SHIFT | value;
    }

    public static int kindOf(long notice) {
        return (int) (notice >>> KIND_SHIFT);
    }

    public static long valueOf(long notice) {
        return notice & ((1L << KIND_SHIFT) - 1);
    }
}
