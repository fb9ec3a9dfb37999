package io.verbs4j;

/** The most payload bytes in one packet. In C this is {@code ibv_mtu}. */
public enum Mtu {
    /** 256 bytes. In C this is {@code IBV_MTU_256}. */
    MTU_256(1),
    /** 512 bytes. In C this is {@code IBV_MTU_512}. */
    MTU_512(2),
    /** 1024 bytes, the most that fits a 1500-byte Ethernet frame. In C this is {@code IBV_MTU_1024}. */
    MTU_1024(3),
    /** 2048 bytes. In C this is {@code IBV_MTU_2048}. */
    MTU_2048(4),
    /** 4096 bytes. In C this is {@code IBV_MTU_4096}. */
    MTU_4096(5);

    final int code;

    Mtu(int code) {
        this.code = code;
    }

    /** {@return the size in bytes} */
    public int bytes() {
        return 128 << code;
    }

    /**
     * Finds an MTU by size.
     *
     * @param bytes 256, 512, 1024, 2048 or 4096
     * @return the MTU
     */
    public static Mtu ofBytes(int bytes) {
        for (Mtu mtu : values()) {
            if (mtu.bytes() == bytes) {
                return mtu;
            }
        }
        throw new IllegalArgumentException("The MTU must be 256, 512, 1024, 2048 or 4096, not " + bytes + ".");
    }

    /**
     * Picks the MTU that two ends can share.
     *
     * @param other the other end's
     * @return the smaller of the two
     */
    public Mtu min(Mtu other) {
        return code <= other.code ? this : other;
    }

    /** A port that is down may report 0, and Omni-Path has sizes beyond the standard's. */
    static Mtu ofCode(int code) {
        return ofBytes(128 << Math.clamp(code, MTU_256.code, MTU_4096.code));
    }
}
