package io.verbs4j.transport.internal.wire;

import java.nio.ByteBuffer;

/** The body of the notice that answers a {@link KeyQuestion}. */
public record KeyAnswer(long grant, RailKeys keys) {
    public byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(3 * Long.BYTES + RailKeys.BYTES)
                .putLong(grant)
                .putLong(keys.start())
                .putLong(keys.window().length());
        keys.writeTo(bytes);
        return bytes.array();
    }

    public static KeyAnswer read(ByteBuffer bytes) {
        long grant = bytes.getLong();
        return new KeyAnswer(grant, RailKeys.read(bytes, bytes.getLong(), bytes.getLong()));
    }
}
