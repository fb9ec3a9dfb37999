package io.verbs4j.transport.internal.wire;

import io.verbs4j.RemoteRegion;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a peer needs to reach a granted range.
 *
 * @param connection the number of the connection that it is for
 * @param id it counts the owner's grants on that connection from 1, so no two have the same; 0 for a message
 */
public record GrantKeys(long connection, long id, long length, boolean readable, boolean writable, List<OnRail> rails) {
    /** The size of the requests that test and flush a rail. */
    public static final int FLUSH_BYTES = 8;

    private static final byte TAG = 'B';
    private static final int FIXED_BYTES = 28;
    private static final int BYTES_PER_RAIL = 28;

    /** The most bytes that {@link #toBytes} gives. */
    public static final int MAX_BYTES = FIXED_BYTES + Hello.MAX_PORTS * BYTES_PER_RAIL;

    /**
     * The keys on one rail.
     *
     * @param marker bytes in the same device's memory as the range. Reading them makes all earlier writes land
     */
    public record OnRail(int rail, RemoteRegion window, RemoteRegion marker) {}

    /** Returns the keys on a rail, or null if the owner had lost it. */
    public @Nullable OnRail on(int rail) {
        for (int index = 0; index < rails.size(); index++) {
            if (rails.get(index).rail == rail) {
                return rails.get(index);
            }
        }
        return null;
    }

    public byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(FIXED_BYTES + rails.size() * BYTES_PER_RAIL)
                .put(TAG)
                .put((byte) Hello.VERSION)
                .putLong(connection)
                .putLong(id)
                .putLong(length)
                .put((byte) ((readable ? 1 : 0) | (writable ? 2 : 0)))
                .put((byte) rails.size());
        for (OnRail keys : rails) {
            bytes.putInt(keys.rail).putLong(keys.window.address()).putInt(keys.window.key());
            bytes.putLong(keys.marker.address()).putInt(keys.marker.key());
        }
        return bytes.array();
    }

    /** Reads from the position on, and moves it. It throws {@link IllegalArgumentException} if the bytes are something else. */
    public static GrantKeys fromBytes(ByteBuffer bytes) {
        ByteBuffer fields = bytes.slice();
        require(fields.remaining() >= FIXED_BYTES && fields.get() == TAG && fields.get() == Hello.VERSION);
        long connection = fields.getLong();
        long id = fields.getLong();
        long length = fields.getLong();
        int rights = fields.get();
        int count = fields.get();
        require(length > 0 && count > 0 && count <= Hello.MAX_PORTS && fields.remaining() >= count * BYTES_PER_RAIL);
        List<OnRail> rails = new ArrayList<>(count);
        while (rails.size() < count) {
            rails.add(new OnRail(
                    fields.getInt(),
                    new RemoteRegion(fields.getLong(), length, fields.getInt()),
                    new RemoteRegion(fields.getLong(), FLUSH_BYTES, fields.getInt())));
        }
        bytes.position(bytes.position() + fields.position());
        return new GrantKeys(connection, id, length, (rights & 1) != 0, (rights & 2) != 0, rails);
    }

    private static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException("These bytes are not a remote buffer of version " + Hello.VERSION
                    + ". Pass what RemoteBuffer.toBytes returned.");
        }
    }
}
