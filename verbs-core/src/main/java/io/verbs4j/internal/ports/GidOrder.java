package io.verbs4j.internal.ports;

import io.verbs4j.Gid;
import io.verbs4j.GidEntry;
import io.verbs4j.GidType;
import java.util.Comparator;
import java.util.List;

/** Which entries of a GID table are preferred. */
public final class GidOrder {
    /** An address vector has one byte for the index of its source GID. */
    public static final int MAX_INDEX = 255;

    private static final long LINK_LOCAL_IPV6 = 0xfe80L << 48;
    private static final int LINK_LOCAL_IPV4 = 169 << 8 | 254;

    private GidOrder() {}

    /**
     * Returns a number that is greater for a better entry. A usable one comes first, then RoCE v2, then the address that
     * the caller wants, then IPv4, and then an address that routers forward.
     */
    public static int merit(GidEntry entry, boolean isWanted) {
        Gid gid = entry.gid();
        boolean linkLocal = gid.isIpv4() ? (int) gid.low() >>> 16 == LINK_LOCAL_IPV4 : gid.high() == LINK_LOCAL_IPV6;
        return (entry.usable() ? 16 : 0)
                + (entry.type() == GidType.ROCE_V2 ? 8 : 0)
                + (isWanted ? 4 : 0)
                + (gid.isIpv4() ? 2 : 0)
                + (linkLocal ? 0 : 1);
    }

    /** Returns the entries that this network namespace can send from, the best first, and equals in the table's order. */
    public static List<GidEntry> usableBestFirst(List<GidEntry> table) {
        return table.stream()
                .filter(entry -> entry.index() <= MAX_INDEX && entry.usable())
                .sorted(Comparator.comparingInt(entry -> -merit(entry, false)))
                .toList();
    }
}
