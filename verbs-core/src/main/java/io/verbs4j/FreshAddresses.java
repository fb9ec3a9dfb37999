package io.verbs4j;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Suggests addresses that no recent region had. mlx5 gives a closed region's key to the next region, and Linux its
 * addresses, so a peer's late write would land in the new region. At other addresses the NIC refuses that write.
 *
 * <p>The suggestions move through 32 TiB that Linux and the JVM normally leave alone, and then start again. The kernel
 * ignores one that is taken.
 */
final class FreshAddresses {
    private static final long FIRST = 0x2000_0000_0000L;
    private static final long SPAN = 0x2000_0000_0000L;
    private static final long HUGE_PAGE = 2 << 20;

    private static long cursor = ThreadLocalRandom.current().nextLong(SPAN / HUGE_PAGE) * HUGE_PAGE;

    private FreshAddresses() {}

    /** Returns 0, which lets the kernel choose, for a length that would use the range up. */
    static synchronized long next(long length) {
        if (length > SPAN / 4) {
            return 0;
        }
        long alignment = length >= HUGE_PAGE ? HUGE_PAGE : Mapping.PAGE; // for transparent huge pages
        long start = Math.ceilDiv(cursor, alignment) * alignment;
        if (start + length > SPAN) {
            start = 0;
        }
        cursor = start + length;
        return FIRST + start;
    }
}
