package io.verbs4j.transport.internal.wire;

import java.nio.ByteBuffer;

/** The bodies of the two notices by which a side gets the keys that did not come with a grant. */
public sealed interface KeyNotice {
    /** The sender wants the keys of the piece that has this byte of the grant. */
    record Question(long grant, int rail, long offset) implements KeyNotice {
        public byte[] toBytes() {
            return ByteBuffer.allocate(2 * Long.BYTES + Integer.BYTES)
                    .putLong(grant)
                    .putInt(rail)
                    .putLong(offset)
                    .array();
        }

        public static Question read(ByteBuffer bytes) {
            return new Question(bytes.getLong(), bytes.getInt(), bytes.getLong());
        }
    }

    /** The keys that were asked for. */
    record Answer(long grant, RailKeys keys) implements KeyNotice {
        public byte[] toBytes() {
            ByteBuffer bytes = ByteBuffer.allocate(3 * Long.BYTES + RailKeys.BYTES)
                    .putLong(grant)
                    .putLong(keys.start())
                    .putLong(keys.window().length());
            keys.writeTo(bytes);
            return bytes.array();
        }

        public static Answer read(ByteBuffer bytes) {
            long grant = bytes.getLong();
            return new Answer(grant, RailKeys.read(bytes, bytes.getLong(), bytes.getLong()));
        }
    }
}
