package io.verbs4j.transport;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.internal.wire.Hello;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A range of a peer's memory that it has {@linkplain Endpoint#grant granted} to one endpoint. Immutable. */
public final class RemoteBuffer {
    private static final byte TAG = 'B';
    private static final byte VERSION = 1;
    private static final int FIXED_BYTES = 20;
    private static final int BYTES_PER_RAIL = 13;
    private static final int READABLE = 1;
    private static final int WRITABLE = 2;

    final long connection;

    /** The window on each rail, or null where the peer has lost the rail. */
    final @Nullable RemoteRegion[] rails;

    private final long length;
    private final int rights;

    RemoteBuffer(long connection, long length, List<Access> access, @Nullable RemoteRegion[] rails) {
        this(
                connection,
                length,
                (access.contains(Access.REMOTE_READ) ? READABLE : 0)
                        | (access.contains(Access.REMOTE_WRITE) ? WRITABLE : 0),
                rails);
    }

    private RemoteBuffer(long connection, long length, int rights, @Nullable RemoteRegion[] rails) {
        this.connection = connection;
        this.length = length;
        this.rights = rights;
        this.rails = rails;
    }

    /** {@return its size in bytes} */
    public long length() {
        return length;
    }

    boolean allows(boolean writing) {
        return (rights & (writing ? WRITABLE : READABLE)) != 0;
    }

    /** {@return the bytes to send to the peer: 20, and 13 for each rail} */
    public byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(FIXED_BYTES + rails.length * BYTES_PER_RAIL);
        bytes.put(TAG)
                .put(VERSION)
                .putLong(connection)
                .putLong(length)
                .put((byte) rights)
                .put((byte) rails.length);
        for (RemoteRegion rail : rails) {
            bytes.put((byte) (rail == null ? 0 : 1))
                    .putLong(rail == null ? 0 : rail.address())
                    .putInt(rail == null ? 0 : rail.key());
        }
        return bytes.array();
    }

    /**
     * Reads what {@link #toBytes} wrote.
     *
     * @param bytes it is read from the position on, which then stands after the last byte
     * @return the remote buffer
     * @throws IllegalArgumentException if the bytes are something else
     */
    public static RemoteBuffer fromBytes(ByteBuffer bytes) {
        ByteBuffer fields = bytes.slice();
        require(fields.remaining() >= FIXED_BYTES && fields.get() == TAG && fields.get() == VERSION);
        long connection = fields.getLong();
        long length = fields.getLong();
        int rights = fields.get();
        int count = fields.get();
        require(length > 0 && count > 0 && count <= Hello.MAX_PORTS && fields.remaining() >= count * BYTES_PER_RAIL);
        @Nullable RemoteRegion[] rails = new RemoteRegion[count];
        for (int rail = 0; rail < count; rail++) {
            boolean present = fields.get() != 0;
            RemoteRegion region = new RemoteRegion(fields.getLong(), length, fields.getInt());
            rails[rail] = present ? region : null;
        }
        bytes.position(bytes.position() + fields.position());
        return new RemoteBuffer(connection, length, rights, rails);
    }

    private static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException("These bytes are not a remote buffer of version " + VERSION
                    + ". Pass what RemoteBuffer.toBytes returned.");
        }
    }

    @Override
    public String toString() {
        return "remote buffer of " + length + " bytes";
    }
}
