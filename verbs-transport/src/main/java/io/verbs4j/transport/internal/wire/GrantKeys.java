package io.verbs4j.transport.internal.wire;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a peer needs to reach a granted range.
 *
 * @param connection the number of the connection that it is for, or its complement if the server has granted it
 * @param id it counts the owner's grants on that connection from 1, so no two have the same. Those for messages count
 *     from -1 downwards
 * @param ports which of the owner's ports suit its memory
 * @param rails the keys on the rails that worked when it was granted, and that reach all of it in one piece
 */
public record GrantKeys(
        long connection,
        long id,
        long length,
        boolean readable,
        boolean writable,
        PortSets ports,
        List<RailKeys> rails) {
    /** The size of the requests that test and flush a rail. */
    public static final int FLUSH_BYTES = 8;

    /** The most rails that a connection has at a time. */
    public static final int MAX_RAILS = 32;

    private static final byte TAG = 'B';
    private static final int FIXED_BYTES = 36;

    /** The most bytes that {@link #toBytes} gives. */
    public static final int MAX_BYTES = FIXED_BYTES + MAX_RAILS * RailKeys.BYTES;

    /** Returns the keys that came with the grant for a rail, or null if they have to be asked for. */
    public @Nullable RailKeys on(int rail) {
        for (int index = 0; index < rails.size(); index++) {
            if (rails.get(index).rail() == rail) {
                return rails.get(index);
            }
        }
        return null;
    }

    public byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(FIXED_BYTES + rails.size() * RailKeys.BYTES)
                .put(TAG)
                .put((byte) Hello.VERSION)
                .putLong(connection)
                .putLong(id)
                .putLong(length)
                .put((byte) ((readable ? 1 : 0) | (writable ? 2 : 0)))
                .putInt(ports.reaching())
                .putInt(ports.nearest())
                .put((byte) rails.size());
        rails.forEach(keys -> keys.writeTo(bytes));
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
        PortSets ports = new PortSets(fields.getInt(), fields.getInt());
        int count = fields.get();
        require(length > 0 && count >= 0 && count <= MAX_RAILS && fields.remaining() >= count * RailKeys.BYTES);
        List<RailKeys> rails = new ArrayList<>(count);
        while (rails.size() < count) {
            rails.add(RailKeys.read(fields, 0, length));
        }
        bytes.position(bytes.position() + fields.position());
        return new GrantKeys(connection, id, length, (rights & 1) != 0, (rights & 2) != 0, ports, rails);
    }

    private static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException("These bytes are not a remote buffer of version " + Hello.VERSION
                    + ". Pass what RemoteBuffer.toBytes returned.");
        }
    }
}
