package io.verbs4j.transport.internal.wire;

import java.nio.ByteBuffer;

/** The body of the notice by which a side asks for keys that did not come with a grant: those of the piece that has this byte. */
public record KeyQuestion(long grant, int rail, long offset) {
    public byte[] toBytes() {
        return ByteBuffer.allocate(2 * Long.BYTES + Integer.BYTES)
                .putLong(grant)
                .putInt(rail)
                .putLong(offset)
                .array();
    }

    public static KeyQuestion read(ByteBuffer bytes) {
        return new KeyQuestion(bytes.getLong(), bytes.getInt(), bytes.getLong());
    }
}
