package io.verbs4j.transport.internal.wire;

import io.verbs4j.RemoteRegion;
import java.nio.ByteBuffer;

/**
 * What a peer needs to reach one piece of a grant on one rail.
 *
 * @param distance how far the rail's NIC is from the memory, from 0 for the nearest to {@link #OUT_OF_REACH}
 * @param byDoor whether the keys work on the owner's door of that rail, and not on the rail's own link
 * @param start where the piece starts in the grant. It has the window's length
 * @param marker bytes in the same device's memory as the piece. Reading them makes all earlier writes land
 */
public record RailKeys(int rail, int distance, boolean byDoor, long start, RemoteRegion window, RemoteRegion marker) {
    /** The distance of a NIC that cannot reach the memory at all. The window and the marker then mean nothing. */
    public static final int OUT_OF_REACH = 255;

    /** The size of the keys of a whole grant, without the start and the length. */
    static final int BYTES = 30;

    /** Returns the keys that say that the rail reaches nothing of a grant. */
    public static RailKeys outOfReach(int rail) {
        return new RailKeys(
                rail,
                OUT_OF_REACH,
                false,
                0,
                new RemoteRegion(0, Long.MAX_VALUE, 0),
                new RemoteRegion(0, GrantKeys.FLUSH_BYTES, 0));
    }

    public boolean covers(long offset) {
        return offset >= start && offset - start < window.length();
    }

    void writeTo(ByteBuffer bytes) {
        bytes.putInt(rail).put((byte) distance).put((byte) (byDoor ? 1 : 0));
        bytes.putLong(window.address()).putInt(window.key());
        bytes.putLong(marker.address()).putInt(marker.key());
    }

    static RailKeys read(ByteBuffer bytes, long start, long length) {
        return new RailKeys(
                bytes.getInt(),
                Byte.toUnsignedInt(bytes.get()),
                bytes.get() != 0,
                start,
                new RemoteRegion(bytes.getLong(), length, bytes.getInt()),
                new RemoteRegion(bytes.getLong(), GrantKeys.FLUSH_BYTES, bytes.getInt()));
    }
}
