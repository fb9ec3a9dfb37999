package io.verbs4j.transport.internal.wire;

/**
 * One rail's count of the receives at both ends. A side sends a packet only into a receive that it has a credit for, and knows
 * that receive's size. Some credits are kept for control packets. The last is spent only on a packet that gives some back, so
 * the two sides cannot both run out.
 */
public final class Credits {
    /** How many receives each side has on each rail. Together, at their largest, they are the window. */
    public static final int RECEIVES = 16;

    /** The smallest window. */
    public static final int MIN_WINDOW = 16 << 10;

    /** The largest window, which the {@link PacketHeader}'s position limits. */
    public static final int MAX_WINDOW = 1 << 20;

    /** The size of an idle rail's receives. With the control packets that it sends, they fill one page. */
    public static final int SMALLEST_RECEIVE = 224;

    private static final int KEPT_FOR_CONTROL = 4;
    private static final int RETURN_AT = 4;
    private static final int CLASS_SHIFT = 8;

    /** The size classes of the peer's receives, in the order in which packets will fill them. */
    private final byte[] classes = new byte[RECEIVES];

    private int oldest;
    private int available = RECEIVES;

    /** Our receives that have been filled, and not posted again. */
    private int held;

    private int unreturned;
    private int unreturnedClass;
    private boolean returnsAfterData;

    public static int sizeOf(int sizeClass) {
        return sizeClass == 0 ? SMALLEST_RECEIVE : 1 << (CLASS_SHIFT + sizeClass);
    }

    /** Returns the smallest class that holds so many bytes. */
    public static int classOf(int bytes) {
        return bytes <= SMALLEST_RECEIVE
                ? 0
                : Math.max(1, Integer.SIZE - Integer.numberOfLeadingZeros(bytes - 1) - CLASS_SHIFT);
    }

    public boolean allowsData() {
        return available > KEPT_FOR_CONTROL;
    }

    public boolean allowsControl() {
        return available > (unreturned > 0 ? 0 : 1);
    }

    /** Returns the size class of the receive that the next packet fills. */
    public int nextClass() {
        return classes[oldest];
    }

    /** Returns whether the peer has a receive for us that is larger than this class. */
    public boolean hasAbove(int sizeClass) {
        for (int index = 0; index < available; index++) {
            if (classes[(oldest + index) % RECEIVES] > sizeClass) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether the peer needs its credits back now, even if that takes a packet of its own. */
    public boolean isReturnDue() {
        int peers = RECEIVES - held - unreturned;
        return unreturned >= RETURN_AT || (unreturned > 0 && peers <= (returnsAfterData ? KEPT_FOR_CONTROL : 1));
    }

    /** Books a packet that we send, and returns its header. */
    public int spend(int wantedClass, boolean wantsAck, long received) {
        int header = PacketHeader.of(unreturned, unreturnedClass, wantedClass, wantsAck, received);
        oldest = (oldest + 1) % RECEIVES;
        available--;
        unreturned = 0;
        returnsAfterData = false;
        return header;
    }

    /** Books a packet of the peer. Returns false if it had no credit, or gives back more than we have spent. */
    public boolean receive(int header) {
        int returned = PacketHeader.credits(header);
        if (held + unreturned == RECEIVES || available + returned > RECEIVES) {
            return false;
        }
        for (; returned > 0; returned--) {
            classes[(oldest + available++) % RECEIVES] = (byte) PacketHeader.sizeClass(header);
        }
        held++;
        return true;
    }

    /** Books a receive that has been posted again. */
    public void repost(int sizeClass, boolean afterData) {
        unreturnedClass = unreturned == 0 ? sizeClass : Math.min(unreturnedClass, sizeClass);
        unreturned++;
        held--;
        returnsAfterData |= afterData;
    }
}
