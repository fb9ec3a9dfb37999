package io.verbs4j;

import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.Encoding;
import java.nio.ByteBuffer;

/**
 * A peer's memory, as requests name it. Whoever holds this and a connection has the access that the peer granted. In C
 * this is {@code ibv_send_wr.wr.rdma}.
 *
 * @param address where it starts in the peer's address space
 * @param length its size in bytes
 * @param key the remote key
 */
public record RemoteRegion(long address, long length, int key) {
    private static final char TAG = 'R';
    private static final int ENCODED_BYTES = 22;

    /** Checks that the length is not negative. */
    public RemoteRegion {
        if (length < 0) {
            throw new IllegalArgumentException("A remote region's length cannot be negative: " + length + ".");
        }
    }

    /** {@return a versioned encoding, to send to the peer} */
    public byte[] toBytes() {
        return Encoding.start(TAG, ENCODED_BYTES)
                .putLong(address)
                .putLong(length)
                .putInt(key)
                .array();
    }

    /**
     * Reads what {@link #toBytes()} wrote.
     *
     * @param bytes the encoding
     * @return the region
     * @throws IllegalArgumentException if the bytes are anything else
     */
    public static RemoteRegion fromBytes(byte[] bytes) {
        ByteBuffer fields = Encoding.fields(bytes, TAG, ENCODED_BYTES, "RemoteRegion");
        return new RemoteRegion(fields.getLong(), fields.getLong(), fields.getInt());
    }

    /**
     * Narrows the range. The key stays the same, so it still grants the whole region.
     *
     * @param offset where the part starts in this range
     * @param size its size in bytes
     * @return the part
     * @throws IndexOutOfBoundsException if it lies outside this range
     */
    public RemoteRegion slice(long offset, long size) {
        Arguments.requireWithin(offset, /* length= */ size, /* size= */ length);
        return new RemoteRegion(address + offset, size, key);
    }
}
