package io.verbs4j.internal.runtime;

import java.nio.ByteBuffer;

/** The frame of what peers exchange: a tag byte, a format version byte, then big-endian fields. */
public final class Encoding {
    private static final byte VERSION = 1;

    private Encoding() {}

    public static ByteBuffer start(char tag, int length) {
        return ByteBuffer.allocate(length).put((byte) tag).put(VERSION);
    }

    public static ByteBuffer fields(byte[] bytes, char tag, int length, String type) {
        if (bytes.length < 2 || bytes[0] != tag) {
            throw new IllegalArgumentException("These bytes are not a " + type + ": pass what its toBytes() returned.");
        }
        if (bytes[1] != VERSION) {
            throw new IllegalArgumentException("This " + type + " has format version " + Byte.toUnsignedInt(bytes[1])
                    + ", and this release reads version " + VERSION + ": upgrade verbs4j.");
        }
        if (bytes.length != length) {
            throw new IllegalArgumentException("A " + type + " has " + length + " bytes, not " + bytes.length + ".");
        }
        return ByteBuffer.wrap(bytes, 2, length - 2);
    }
}
