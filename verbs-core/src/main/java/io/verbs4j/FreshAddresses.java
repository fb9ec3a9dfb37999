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

    /** I/O addresses lie above every address that a process can have, which takes at most 57 bits. */
    private static final long FIRST_IO = 1L << 57;

    private static final long END_OF_IO = 1L << 62;
    private static final long LARGEST_PAGE = 1 << 30;

    private static long ioCursor = FIRST_IO;

    private FreshAddresses() {}

    /**
     * Returns an I/O address (iova) for memory that cannot move. It has the memory's place in the largest page, which
     * the kernel needs to map huge pages as such.
     */
    static synchronized long nextForDevice(long address, long length) {
        long skipped = address % LARGEST_PAGE;
        long taken = Math.ceilDiv(skipped + length, LARGEST_PAGE) * LARGEST_PAGE;
        long start = ioCursor + taken > END_OF_IO ? FIRST_IO : ioCursor;
        ioCursor = start + taken;
        return start + skipped;
    }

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
