package io.verbs4j.perf.verify;

import io.verbs4j.GidEntry;
import io.verbs4j.GidType;
import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.net.PeerException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One side's port on a network.
 *
 * @param network the IP subnet of a RoCE port, or InfiniBand's subnet prefix
 * @param gidIndex -1 to address by LID
 */
public record Rail(String network, String device, int port, int gidIndex, double gigabits, int mtu) {
    static final int MAX_RAILS = 64;

    private static final String INFINIBAND = "InfiniBand ";
    private static final Pattern WORD = Pattern.compile(
            "([^,]{1,64}),([^,]{1,64}),([0-9]{1,3}),(-1|[0-9]{1,3}),([0-9]{1,6}\\.[0-9]),(256|512|1024|2048|4096)");

    /** A rail that both sides have. Its name is the same on both. */
    public record Shared(String name, Rail ours, Rail theirs) {}

    /** The networks of a port: IPv4 first, and none if it has no routable address here. */
    static List<Rail> of(PortView port) {
        Stream<GidEntry> gids = port.isEthernet()
                ? port.gids().stream()
                        .filter(gid -> gid.usable()
                                && gid.index() <= 255
                                && !addressOf(gid).isLinkLocalAddress())
                        .sorted(Comparator.comparing((GidEntry gid) -> gid.type() != GidType.ROCE_V2)
                                .thenComparing(gid -> !gid.gid().isIpv4()))
                : port.preferred().stream();
        Map<String, Rail> rails = new LinkedHashMap<>();
        gids.forEach(gid -> {
            String network = port.isEthernet()
                    ? subnetOf(addressOf(gid))
                    : INFINIBAND + HexFormat.of().toHexDigits(gid.gid().high());
            rails.putIfAbsent(
                    network,
                    new Rail(
                            network,
                            port.device(),
                            port.number(),
                            port.link().requiresGid() ? gid.index() : -1,
                            port.link().gigabitsPerSecond(),
                            port.link().activeMtu().bytes()));
        });
        return List.copyOf(rails.values());
    }

    private static InetAddress addressOf(GidEntry gid) {
        return address(gid.gid().toBytes());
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

    /** Pairs the ports of each network in their order. Both sides get the same pairs, in the same order. */
    static List<Shared> match(List<Rail> ours, List<Rail> theirs, boolean weLead, boolean ignoreSubnets) {
        List<Rail> followers = new ArrayList<>(weLead ? theirs : ours);
        Set<String> used = new HashSet<>();
        Map<String, Integer> counts = new HashMap<>();
        List<Shared> shared = new ArrayList<>();
        for (Rail lead : weLead ? ours : theirs) {
            Optional<Rail> found = followers.stream()
                    .filter(other ->
                            ignoreSubnets ? other.kind().equals(lead.kind()) : other.network.equals(lead.network))
                    .findFirst();
            if (found.isPresent() && used.add(lead.portName())) {
                Rail follower = found.get();
                followers.removeIf(other -> other.portName().equals(follower.portName()));
                String network = ignoreSubnets || lead.network.startsWith(INFINIBAND) ? "rail" : lead.network;
                int count = counts.merge(network, 1, Integer::sum);
                String name = count > 1 || network.equals("rail") ? network + " #" + count : network;
                shared.add(weLead ? new Shared(name, lead, follower) : new Shared(name, follower, lead));
            }
        }
        return shared;
    }

    private String kind() {
        return network.startsWith(INFINIBAND) ? INFINIBAND : network.contains(":") ? "IPv6" : "IPv4";
    }

    public String portName() {
        return device + " port " + port;
    }

    String word() {
        return String.format(Locale.ROOT, "%s,%s,%d,%d,%.1f,%d", network, device, port, gidIndex, gigabits, mtu);
    }

    static Rail parse(String word) {
        Matcher fields = WORD.matcher(word);
        if (!fields.matches()) {
            throw PeerException.garbled();
        }
        return new Rail(
                fields.group(1),
                fields.group(2),
                Integer.parseInt(fields.group(3)),
                Integer.parseInt(fields.group(4)),
                Double.parseDouble(fields.group(5)),
                Integer.parseInt(fields.group(6)));
    }
}
