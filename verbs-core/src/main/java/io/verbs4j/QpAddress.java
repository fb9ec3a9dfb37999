package io.verbs4j;

import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.Encoding;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;

/**
 * What a peer needs to connect to a queue pair. In C these values go into the {@code ibv_qp_attr} of the steps to RTR
 * and RTS.
 *
 * @param lid the port's InfiniBand local identifier; 0 on Ethernet
 * @param gid the port's global identifier; empty when the LID alone addresses it
 * @param number the queue pair's number, 24 bits
 * @param firstPsn the sequence number of the first packet that it sends, 24 bits
 * @param mtu the largest MTU that it accepts
 * @param incomingReads how many reads it serves at once, up to 255
 */
public record QpAddress(int lid, Optional<Gid> gid, int number, int firstPsn, Mtu mtu, int incomingReads) {
    static final int MAX_READS = 255;
    static final int MAX_24_BITS = 0xffffff;

    private static final char TAG = 'Q';
    private static final int ENCODED_BYTES = 31;
    private static final Gid NO_GID = new Gid(0, 0);

    /** Checks that each value fits its field on the wire. */
    public QpAddress {
        Arguments.inRange("The LID", lid, 0, 0xffff);
        Arguments.inRange("The queue pair number", number, 0, MAX_24_BITS);
        Arguments.inRange("The packet sequence number", firstPsn, 0, MAX_24_BITS);
        Arguments.inRange("The number of incoming reads", incomingReads, 0, MAX_READS);
        Objects.requireNonNull(mtu, "mtu");
        if (gid.isPresent() && gid.get().isZero()) {
            throw new IllegalArgumentException("A GID of all zeros addresses nothing: choose an occupied GID index.");
        }
    }

    /** {@return a versioned encoding, to send to the peer} */
    public byte[] toBytes() {
        return Encoding.start(TAG, ENCODED_BYTES)
                .putShort((short) lid)
                .put(gid.orElse(NO_GID).toBytes())
                .putInt(number)
                .putInt(firstPsn)
                .putShort((short) mtu.bytes())
                .put((byte) incomingReads)
                .array();
    }

    /**
     * Reads what {@link #toBytes()} wrote.
     *
     * @param bytes the encoding
     * @return the address
     * @throws IllegalArgumentException if the bytes are anything else
     */
    public static QpAddress fromBytes(byte[] bytes) {
        ByteBuffer fields = Encoding.fields(bytes, TAG, ENCODED_BYTES, "QpAddress");
        int lid = Short.toUnsignedInt(fields.getShort());
        Gid gid = new Gid(fields.getLong(), fields.getLong());
        return new QpAddress(
                lid,
                gid.isZero() ? Optional.empty() : Optional.of(gid),
                fields.getInt(),
                fields.getInt(),
                Mtu.ofBytes(fields.getShort()),
                Byte.toUnsignedInt(fields.get()));
    }
}
