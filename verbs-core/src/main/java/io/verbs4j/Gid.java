package io.verbs4j;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/**
 * A 128-bit global identifier. On RoCE it is an IPv6 address, or an IPv4 address mapped into one. In C this is
 * {@code ibv_gid}.
 *
 * @param high the first eight bytes, the subnet prefix
 * @param low the last eight bytes
 */
public record Gid(long high, long low) {
    /** The length of a GID in bytes. */
    public static final int BYTES = 16;

    private static final long IPV4_PREFIX = 0xffff;
    private static final long LINK_LOCAL_PREFIX = 0xfe80L << 48;

    /**
     * Reads a GID.
     *
     * @param bytes 16 bytes in network order
     * @return the GID
     */
    public static Gid fromBytes(byte[] bytes) {
        if (bytes.length != BYTES) {
            throw new IllegalArgumentException("A GID has 16 bytes, not " + bytes.length + ".");
        }
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return new Gid(buffer.getLong(), buffer.getLong());
    }

    /**
     * Finds the GID that RoCE derives from an IP address.
     *
     * @param address an IPv4 or IPv6 address
     * @return its GID
     */
    public static Gid of(InetAddress address) {
        byte[] bytes = address.getAddress();
        return bytes.length == BYTES
                ? fromBytes(bytes)
                : new Gid(
                        0,
                        IPV4_PREFIX << 32
                                | Integer.toUnsignedLong(ByteBuffer.wrap(bytes).getInt()));
    }

    /** {@return the 16 bytes in network order} */
    public byte[] toBytes() {
        return ByteBuffer.allocate(BYTES).putLong(high).putLong(low).array();
    }

    /** {@return whether this is a mapped IPv4 address} */
    public boolean isIpv4() {
        return high == 0 && low >>> 32 == IPV4_PREFIX;
    }

    boolean isLinkLocal() {
        return high == LINK_LOCAL_PREFIX;
    }

    boolean isZero() {
        return high == 0 && low == 0;
    }

    boolean sameAs(Gid other) {
        // Not equals(): linking a record's generated methods takes tens of milliseconds at start-up.
        return high == other.high && low == other.low;
    }

    /** {@return the GID written as an IP address} */
    @Override
    public String toString() {
        try {
            return InetAddress.getByAddress(toBytes()).getHostAddress();
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }
}
