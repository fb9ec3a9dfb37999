package io.verbs4j.internal.ports;

import io.verbs4j.GidEntry;
import io.verbs4j.GidType;
import java.util.Comparator;
import java.util.List;

/** Orders a whole GID table as {@link io.verbs4j.Port#preferredGid()} chooses from it. */
public final class GidOrder {
    /** An address vector has one byte for the index of its source GID. */
    public static final int MAX_INDEX = 255;

    /** RoCE v2 comes before v1, then IPv4 before IPv6, then a routable address before a link-local one. */
    private static final Comparator<GidEntry> BEST_FIRST = Comparator.comparing(
                    (GidEntry entry) -> entry.type() != GidType.ROCE_V2)
            .thenComparing(entry -> !entry.gid().isIpv4())
            .thenComparing(entry -> PortAddress.inetAddressOf(entry.gid()).isLinkLocalAddress());

    private GidOrder() {}

    /** Returns the entries that this network namespace can send from, the best first, and equals in the table's order. */
    public static List<GidEntry> usableBestFirst(List<GidEntry> table) {
        return table.stream()
                .filter(entry -> entry.index() <= MAX_INDEX && entry.usable())
                .sorted(BEST_FIRST)
                .toList();
    }
}
