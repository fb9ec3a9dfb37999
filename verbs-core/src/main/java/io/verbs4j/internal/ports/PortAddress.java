package io.verbs4j.internal.ports;

import io.verbs4j.Gid;
import io.verbs4j.GidEntry;
import io.verbs4j.GidType;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.util.stream.Stream;

/**
 * One entry of a port's GID table.
 *
 * @param subnet the IP subnet of a RoCE entry, such as 10.0.1.0/24; empty for one that routers do not forward
 */
public record PortAddress(int index, boolean roceV2, boolean ipv4, String subnet) {
    public static PortAddress of(GidEntry entry) {
        InetAddress address = inetAddressOf(entry.gid());
        boolean routable = entry.type() != GidType.INFINIBAND && entry.usable() && !address.isLinkLocalAddress();
        return new PortAddress(
                entry.index(),
                entry.type() == GidType.ROCE_V2,
                entry.gid().isIpv4(),
                routable ? subnetOf(address) : "");
    }

    /** Returns the IPv4 or IPv6 address from which RoCE derived a GID. */
    public static InetAddress inetAddressOf(Gid gid) {
        try {
            return InetAddress.getByAddress(gid.toBytes());
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Without an interface, the address alone names its subnet. */
    private static String subnetOf(InetAddress address) {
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

    boolean isLinkLocalIpv6() {
        return !ipv4 && subnet.isEmpty();
    }

    /** Returns whether a packet could go from this address to the other. */
    boolean matches(PortAddress other) {
        return roceV2 == other.roceV2 && ipv4 == other.ipv4 && isLinkLocalIpv6() == other.isLinkLocalIpv6();
    }
}
