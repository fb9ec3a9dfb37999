package io.verbs4j.perf.host;

import io.verbs4j.Gid;
import io.verbs4j.GidEntry;
import io.verbs4j.GidType;
import io.verbs4j.Port;
import io.verbs4j.internal.ports.PortAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Chooses among the entries of a RoCE port's GID table. For the best entry of all, call {@link Port#preferredGid()};
 * this class applies the same order of preference to a part of the table.
 */
public final class Gids {
    /** RoCE v2 comes before v1, then IPv4 before IPv6, then a routable address before a link-local one. */
    private static final Comparator<GidEntry> BEST_FIRST = Comparator.comparing(
                    (GidEntry entry) -> entry.type() != GidType.ROCE_V2)
            .thenComparing(entry -> !entry.gid().isIpv4())
            .thenComparing(entry -> isLinkLocal(entry.gid()));

    private Gids() {}

    /** Returns the best IPv6 entry that is usable in this network namespace. It may be link-local. */
    public static Optional<GidEntry> bestIpv6(List<GidEntry> table) {
        return usableBestFirst(table).filter(entry -> !entry.gid().isIpv4()).findFirst();
    }

    /** Returns whether a GID is in fe80::/10 or 169.254.0.0/16, which routers do not forward. */
    public static boolean isLinkLocal(Gid gid) {
        return PortAddress.inetAddressOf(gid).isLinkLocalAddress();
    }

    /** The sort is stable, so the lower index wins among equals. */
    private static Stream<GidEntry> usableBestFirst(List<GidEntry> table) {
        return table.stream().filter(GidEntry::usable).sorted(BEST_FIRST);
    }
}
