package io.verbs4j.transport.internal.wire;

/**
 * The 32 bits that every packet carries. From the lowest, they are: how many receives the sender has posted again (5), the
 * size class of the smallest of those (4), the size class that it would like for its own packets (4), whether it waits for an
 * acknowledgement (1), and how much of the opposite stream it has taken, in units of 8 bytes (18).
 */
public final class PacketHeader {
    private static final int SIZE_SHIFT = 5;
    private static final int WANTED_SHIFT = 9;
    private static final int ACK_REQUEST = 1 << 13;
    private static final int RECEIVED_SHIFT = 14;
    private static final int RECEIVED_MASK = (1 << 18) - 1;

    private PacketHeader() {}

    public static int of(int credits, int sizeClass, int wantedClass, boolean wantsAck, long received) {
        return credits
                | sizeClass << SIZE_SHIFT
                | wantedClass << WANTED_SHIFT
                | (wantsAck ? ACK_REQUEST : 0)
                | (int) (received / RecordHeader.BYTES) << RECEIVED_SHIFT;
    }

    public static int credits(int header) {
        return header & 0x1f;
    }

    public static int sizeClass(int header) {
        return header >>> SIZE_SHIFT & 0xf;
    }

    public static int wantedClass(int header) {
        return header >>> WANTED_SHIFT & 0xf;
    }

    public static boolean wantsAck(int header) {
        return (header & ACK_REQUEST) != 0;
    }

    /** Returns the whole position. It is less than 2 MiB after the last one, since no sender has that much unacknowledged. */
    public static long received(int header, long last) {
        int units = (header >>> RECEIVED_SHIFT) - (int) (last / RecordHeader.BYTES);
        return last + (long) (units & RECEIVED_MASK) * RecordHeader.BYTES;
    }
}
