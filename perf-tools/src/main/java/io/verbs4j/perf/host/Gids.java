package io.verbs4j.perf.host;

import io.verbs4j.Gid;
import io.verbs4j.GidEntry;
import io.verbs4j.GidType;
import io.verbs4j.Port;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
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
        return addressOf(gid).isLinkLocalAddress();
    }

    /** Returns the IPv4 or IPv6 address from which RoCE derived a GID. */
    public static InetAddress addressOf(Gid gid) {
        try {
            return InetAddress.getByAddress(gid.toBytes());
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Returns the IP subnet of a RoCE GID, such as 10.0.1.0/24. Without an interface, the address alone names it. */
    static String subnetOf(Gid gid) {
        InetAddress address = addressOf(gid);
        byte[] bytes = address.getAddress();
        try {
            NetworkInterface netdev = NetworkInterface.getByInetAddress(address);
            int length = Stream.ofNullable(netdev)
                    .flatMap(found -> found.getInterfaceAddresses().stream())
                    .filter(each -> each.getAddress().equals(address))
                    .mapToInt(each -> each.getNetworkPrefixLength())
                    .findFirst()
                    .orElse(bytes.length * Byte.SIZE);
            for (int bit = length; bit < bytes.length * Byte.SIZE; bit++) {
                bytes[bit / Byte.SIZE] &= (byte) ~(0x80 >>> bit % Byte.SIZE);
            }
            return InetAddress.getByAddress(bytes).getHostAddress() + "/" + length;
        } catch (IOException gone) {
            return address.getHostAddress();
        }
    }

    /** The sort is stable, so the lower index wins among equals. */
    private static Stream<GidEntry> usableBestFirst(List<GidEntry> table) {
        return table.stream().filter(GidEntry::usable).sorted(BEST_FIRST);
    }
}
