package io.verbs4j.perf.verify;

import io.verbs4j.GidEntry;
import io.verbs4j.perf.host.Gids;
import io.verbs4j.perf.host.PortView;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One side's port on a network.
 *
 * @param network the IP subnet of a RoCE port, or InfiniBand's subnet prefix
 * @param gidIndex {@link #BY_LID} on an InfiniBand port that needs no global routing header
 * @param gigabits the link's rate in Gb/s
 */
public record Rail(String network, String device, int port, int gidIndex, double gigabits, int mtu) {
    /** The most rails that a host may offer. */
    public static final int MAX_RAILS = 64;

    static final int BY_LID = -1;

    private static final String INFINIBAND = "InfiniBand ";

    /** A rail that both sides have. Its name is the same on both. */
    public record Shared(String name, Rail ours, Rail theirs) {}

    /** Returns a rail for each network of a port, IPv4 first. A port without a routable address has none. */
    static List<Rail> of(PortView port) {
        Stream<GidEntry> gids = port.isEthernet() ? Gids.routable(port.gids()).stream() : port.preferred().stream();
        Map<String, Rail> rails = new LinkedHashMap<>();
        gids.forEach(gid -> {
            String network = port.isEthernet()
                    ? subnetOf(Gids.addressOf(gid.gid()))
                    : INFINIBAND + HexFormat.of().toHexDigits(gid.gid().high());
            rails.putIfAbsent(
                    network,
                    new Rail(
                            network,
                            port.device(),
                            port.number(),
                            port.link().requiresGid() ? gid.index() : BY_LID,
                            port.link().gigabitsPerSecond(),
                            port.link().activeMtu().bytes()));
        });
        return List.copyOf(rails.values());
    }

    private static InetAddress address(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }

    private static String subnetOf(InetAddress address) {
        byte[] bytes = address.getAddress();
        int length = bytes.length * Byte.SIZE;
        try {
            NetworkInterface netdev = NetworkInterface.getByInetAddress(address);
            if (netdev != null) {
                length = netdev.getInterfaceAddresses().stream()
                        .filter(each -> each.getAddress().equals(address))
                        .mapToInt(each -> each.getNetworkPrefixLength())
                        .findFirst()
                        .orElse(length);
            }
        } catch (SocketException gone) {
            // The address alone then names its network.
        }
        for (int bit = length; bit < bytes.length * Byte.SIZE; bit++) {
            bytes[bit / Byte.SIZE] &= (byte) ~(0x80 >>> bit % Byte.SIZE);
        }
        return address(bytes).getHostAddress() + "/" + length;
    }

    boolean isInfiniBand() {
        return network.startsWith(INFINIBAND);
    }

    /** Whether both use InfiniBand, both IPv4 or both IPv6. */
    boolean hasFamilyOf(Rail other) {
        return isInfiniBand() == other.isInfiniBand() && network.contains(":") == other.network.contains(":");
    }

    public String portName() {
        return device + " port " + port;
    }
}
