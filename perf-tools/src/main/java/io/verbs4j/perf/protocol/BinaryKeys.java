package io.verbs4j.perf.protocol;

import io.verbs4j.Gid;
import java.nio.ByteBuffer;

/** The key message as perftest sends it over rdma_cm. perftest 6.29 added 8 bytes after the address. */
final class BinaryKeys {
    static final int SHORT_FORM = 56;
    static final int LONG_FORM = 64;

    private static final int ADDRESS_OFFSET = 24;
    /** The length of the last three fields: the GID, the SRQ number and the GID index. */
    private static final int TAIL_BYTES = 24;

    private BinaryKeys() {}

    static byte[] encode(Keys keys, int length) {
        Gid gid = keys.gid();
        return ByteBuffer.allocate(length)
                .putInt(keys.lid())
                .putInt(keys.reads())
                .putInt(keys.queuePair())
                .putInt(keys.psn())
                .putInt(keys.key())
                .putLong(ADDRESS_OFFSET, keys.address())
                .put(length - TAIL_BYTES, gid == null ? new byte[Gid.BYTES] : gid.toBytes())
                .putInt(length - Integer.BYTES, gid == null ? -1 : 0)
                .array();
    }

    static Keys decode(byte[] message) {
        ByteBuffer fields = ByteBuffer.wrap(message);
        int tail = message.length - TAIL_BYTES;
        Gid gid = new Gid(fields.getLong(tail), fields.getLong(tail + Long.BYTES));
        return new Keys(
                fields.getInt(),
                fields.getInt(),
                fields.getInt(),
                fields.getInt(),
                fields.getInt(),
                fields.getLong(ADDRESS_OFFSET),
                gid.equals(new Gid(0, 0)) ? null : gid);
    }
}
