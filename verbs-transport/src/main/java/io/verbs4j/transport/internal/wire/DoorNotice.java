package io.verbs4j.transport.internal.wire;

import io.verbs4j.RemoteRegion;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/**
 * The body of the two notices by which the ends of a door learn of each other.
 *
 * @param end its scratch bytes mean something only in the owner's notice
 */
public record DoorNotice(int rail, Frame.LinkEnd end) {
    public byte[] toBytes() {
        byte[] link = HexFormat.of().parseHex(end.link());
        return ByteBuffer.allocate(2 * Integer.BYTES + Long.BYTES + 1 + link.length)
                .putInt(rail)
                .putLong(end.scratch().address())
                .putInt(end.scratch().key())
                .put((byte) link.length)
                .put(link)
                .array();
    }

    public static DoorNotice read(ByteBuffer bytes) {
        int rail = bytes.getInt();
        RemoteRegion scratch = new RemoteRegion(bytes.getLong(), GrantKeys.FLUSH_BYTES, bytes.getInt());
        byte[] link = new byte[Byte.toUnsignedInt(bytes.get())];
        bytes.get(link);
        return new DoorNotice(rail, new Frame.LinkEnd(HexFormat.of().formatHex(link), scratch));
    }
}
