package io.verbs4j.internal.ports;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Decides which port of a client belongs with which port of a server. It is a pure function of their ports. */
public final class PortPairing {
    private static final int REACHED = 100_000;
    private static final int SAME_SUBNET = 20_000;

    /** Likeness outweighs the ports' order, which only breaks ties. */
    private static final int LIKENESS_UNIT = 100;

    /** Two ports, by their places in the two lists. */
    public record Pair(int client, int server) {}

    /** The addresses that the two ends of a connection use. */
    public record Addresses(PortAddress client, PortAddress server) {}

    private final List<PortTraits> client;
    private final List<PortTraits> server;
    private final Likeness likeness;

    public PortPairing(List<PortTraits> client, List<PortTraits> server) {
        this.client = client;
        this.server = server;
        likeness = new Likeness(client, server);
    }

    private static List<Integer> usable(List<PortTraits> ports) {
        return IntStream.range(0, ports.size())
                .filter(index -> ports.get(index).usable())
                .boxed()
                .toList();
    }

    /**
     * Pairs as many ports as possible that are known to reach each other, and like with like. Ports that are not known to
     * reach each other are paired only if they are alike. The pairs come in the order of the client's ports.
     */
    public List<Pair> best(Set<Pair> reached) {
        List<Integer> clients = usable(client);
        List<Integer> servers = usable(server);
        int[] columnOfRow = Assignment.best(clients.size(), servers.size(), (row, column) -> {
            Pair pair = new Pair(clients.get(row), servers.get(column));
            boolean answered = reached.contains(pair);
            return !answered && !areAlike(pair)
                    ? 0
                    : (answered ? REACHED : 0) + affinity(pair) + LIKENESS_UNIT - 1 - Math.abs(row - column);
        });
        return IntStream.range(0, clients.size())
                .filter(row -> columnOfRow[row] != Assignment.NONE)
                .mapToObj(row -> new Pair(clients.get(row), servers.get(columnOfRow[row])))
                .toList();
    }

    /** Returns every pair of usable ports with the same link layer, the likeliest first. */
    public List<Pair> all() {
        List<Integer> servers = usable(server);
        return usable(client).stream()
                .flatMap(ours -> servers.stream().map(theirs -> new Pair(ours, theirs)))
                .filter(pair -> client.get(pair.client)
                        .linkLayer()
                        .equals(server.get(pair.server).linkLayer()))
                .sorted(Comparator.comparingInt(pair -> -affinity(pair)))
                .toList();
    }

    /** Returns whether {@link #best} may pair two ports that are not known to reach each other. */
    public boolean areAlike(Pair pair) {
        return affinity(pair) >= Likeness.ALIKE * LIKENESS_UNIT;
    }

    private int affinity(Pair pair) {
        return likeness.score(client.get(pair.client), server.get(pair.server)) * LIKENESS_UNIT
                + (shareSubnet(pair) ? SAME_SUBNET : 0);
    }

    /** Returns whether two ports have addresses in one IP subnet. */
    public boolean shareSubnet(Pair pair) {
        return !Collections.disjoint(subnetsOf(client.get(pair.client)), subnetsOf(server.get(pair.server)));
    }

    private static List<String> subnetsOf(PortTraits port) {
        return port.addresses().stream()
                .map(PortAddress::subnet)
                .filter(subnet -> !subnet.isEmpty())
                .toList();
    }

    /** Returns the ways in which two ports could address each other by their GIDs, the best first. */
    public static List<Addresses> addresses(List<PortAddress> ofClient, List<PortAddress> ofServer) {
        return ofClient.stream()
                .flatMap(ours -> ofServer.stream().filter(ours::matches).map(theirs -> new Addresses(ours, theirs)))
                .sorted(Comparator.comparing((Addresses way) -> !way.client.roceV2())
                        .thenComparing(way -> way.client.isLinkLocalIpv6())
                        .thenComparing(way -> !way.client.subnet().equals(way.server.subnet()))
                        .thenComparing(way -> !way.client.ipv4()))
                .toList();
    }
}
