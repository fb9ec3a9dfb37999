package io.verbs4j.transport.internal.wire;

/**
 * The counters of one end of a connection's two byte streams. Each side writes its stream into a ring of the peer's, and each
 * write is a notification, whose immediate holds three numbers: how far the writer has written, how far it has consumed the
 * opposite stream, and how many receives it has posted again.
 *
 * <p>So there are two kinds of credit: room in the ring, and receives. A side never spends either without having it. It
 * spends its last receive only on a notification that gives some back, so the two sides cannot both run out.
 */
public final class FlowControl {
    /** The size of each ring. */
    public static final int RING_BYTES = 1 << 15;

    /** Every position is a multiple of this. */
    public static final int ALIGNMENT = 8;

    /** The longest record that is sure to find room, once the peer has consumed all before it. */
    public static final int MAX_RECORD = RING_BYTES / 4;

    /** How many receives each side keeps posted on each rail. */
    public static final int RECEIVES = 16;

    /** A ring is never quite full, so that a position modulo twice its size is unambiguous, whether it is new or repeated. */
    private static final int CAPACITY = RING_BYTES - ALIGNMENT;

    private static final int POSITION_BITS = 13;
    private static final int RECEIVES_SHIFT = 2 * POSITION_BITS;
    private static final int POSITION_MASK = (1 << POSITION_BITS) - 1;
    private static final int RETURN_RECEIVES_AT = RECEIVES / 4;

    private long written;
    private long notified;
    private long acknowledged;
    private int receiveCredits = RECEIVES;

    private long received;
    private long consumed;
    private long reported;
    private int unreturnedReceives;
    private boolean notificationDue;

    /** Returns how many bytes of our stream have been written to our own copy of the ring. */
    public long written() {
        return written;
    }

    /** Returns how many of them have been posted on the current rail. */
    public long notified() {
        return notified;
    }

    /** Returns how many of them the peer has consumed. */
    public long acknowledged() {
        return acknowledged;
    }

    /** Returns how many bytes of the peer's stream have arrived. */
    public long received() {
        return received;
    }

    /** Returns how many of them have been consumed. */
    public long consumed() {
        return consumed;
    }

    /** Returns whether bytes have been consumed that the peer has not been told of. */
    public boolean hasUnreported() {
        return consumed > reported;
    }

    /** Returns how many more bytes may be written. */
    public int room() {
        return CAPACITY - (int) (written - acknowledged);
    }

    public void addWritten(int bytes) {
        written += bytes;
    }

    public void setConsumed(long position) {
        consumed = position;
    }

    /** Asks for a notification as soon as there is a credit for one: as a heartbeat, or because the peer waits for it. */
    public void requestNotification() {
        notificationDue = true;
    }

    /** Returns how many bytes a notification should carry now, which may be 0, or -1 if none should go. */
    public int nextLength() {
        if (notified < written && receiveCredits > 1) {
            return (int) Math.min(written - notified, RING_BYTES - notified % RING_BYTES);
        }
        boolean wanted =
                notificationDue || unreturnedReceives >= RETURN_RECEIVES_AT || consumed - reported >= MAX_RECORD;
        return wanted && receiveCredits > (unreturnedReceives > 0 ? 0 : 1) ? 0 : -1;
    }

    /** Books the notification that {@link #nextLength} has allowed, and returns its immediate. */
    public int send(int length) {
        notified += length;
        int immediate = field(notified) | field(consumed) << POSITION_BITS | unreturnedReceives << RECEIVES_SHIFT;
        receiveCredits--;
        reported = consumed;
        unreturnedReceives = 0;
        notificationDue = false;
        return immediate;
    }

    private static int field(long position) {
        return (int) (position / ALIGNMENT) & POSITION_MASK;
    }

    /** Books a notification of the peer, whose receive the caller posts again. Returns false if it breaks the protocol. */
    public boolean receive(int immediate) {
        // After a change of rail the peer repeats bytes that we have consumed, so this difference has a sign.
        int unused = Integer.SIZE - POSITION_BITS;
        long peerWritten = consumed + (long) ((immediate - field(consumed)) << unused >> unused) * ALIGNMENT;
        long peerConsumed = acknowledged
                + (long) (((immediate >>> POSITION_BITS) - field(acknowledged)) & POSITION_MASK) * ALIGNMENT;
        int returned = immediate >>> RECEIVES_SHIFT;
        if (peerWritten > reported + CAPACITY
                || peerConsumed > written
                || receiveCredits + returned > RECEIVES
                || unreturnedReceives == RECEIVES) {
            return false;
        }
        received = Math.max(received, peerWritten);
        acknowledged = peerConsumed;
        notified = Math.max(notified, acknowledged);
        receiveCredits += returned;
        unreturnedReceives++;
        return true;
    }

    /** Starts again on a rail whose receives are all unused. Whatever the peer has not acknowledged is written once more. */
    public void changeRail() {
        notified = acknowledged;
        receiveCredits = RECEIVES;
        unreturnedReceives = 0;
        notificationDue = true;
    }
}
