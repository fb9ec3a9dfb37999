package io.verbs4j.transport;

import io.verbs4j.transport.internal.wire.GrantKeys;
import java.nio.ByteBuffer;

/** A range of a peer's memory that it has {@linkplain Endpoint#grant granted} to one endpoint. Immutable. */
public final class RemoteBuffer {
    final GrantKeys keys;

    RemoteBuffer(GrantKeys keys) {
        this.keys = keys;
    }

    /** {@return its size in bytes} */
    public long length() {
        return keys.length();
    }

    /** {@return the bytes to send to the peer: 36, and up to 30 for each rail} They mean nothing once the endpoint has ended. */
    public byte[] toBytes() {
        return keys.toBytes();
    }

    /**
     * Reads what {@link #toBytes} wrote.
     *
     * @param bytes it is read from the position on, which then stands after the last byte
     * @return the remote buffer
     * @throws IllegalArgumentException if the bytes are something else
     */
    public static RemoteBuffer fromBytes(ByteBuffer bytes) {
        return new RemoteBuffer(GrantKeys.fromBytes(bytes));
    }

    @Override
    public String toString() {
        return "remote buffer of " + length() + " bytes";
    }
}
