package io.verbs4j.perf.verify;

import io.verbs4j.perf.compare.Likeness;
import io.verbs4j.perf.host.GidInfo;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.support.Assignment;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Decides which port of one host belongs with which port of the other. It is a pure function of their ports. */
public final class RailPairing {
    private static final int REACHED = 100_000;
    private static final int SAME_SUBNET = 20_000;

    /** Likeness outweighs the ports' order, which only breaks ties. */
    private static final int LIKENESS_UNIT = 100;

    /** An address vector has one byte for the index of its source GID. */
    private static final int MAX_GID_INDEX = 255;

    private final Both<List<PortInfo>> ports;
    private final Both<List<Integer>> usable;
    private final Likeness likeness;

    public RailPairing(Both<List<PortInfo>> ports) {
        this.ports = ports;
        usable = ports.map(all -> IntStream.range(0, all.size())
                .filter(index -> all.get(index).isUsable())
                .boxed()
                .toList());
        likeness = new Likeness(ports.client(), ports.server());
    }

    /**
     * Pairs as many ports as possible that are known to reach each other, and like with like. Ports that are not known to
     * reach each other are paired only if they are alike.
     */
    public List<Both<Integer>> best(Set<Both<Integer>> reached) {
        List<Integer> clients = usable.client();
        List<Integer> servers = usable.server();
        int[] serverOfClient = Assignment.best(clients.size(), servers.size(), (client, server) -> {
            Both<Integer> pair = new Both<>(clients.get(client), servers.get(server));
            int affinity = affinity(pair);
            boolean answered = reached.contains(pair);
            return !answered && affinity < Likeness.ALIKE * LIKENESS_UNIT
                    ? 0
                    : (answered ? REACHED : 0) + affinity + LIKENESS_UNIT - 1 - Math.abs(client - server);
        });
        return IntStream.range(0, clients.size())
                .filter(client -> serverOfClient[client] != Assignment.NONE)
                .mapToObj(client -> new Both<>(clients.get(client), servers.get(serverOfClient[client])))
                .toList();
    }

    /** Returns every pair of usable ports with the same link layer, the likeliest first. */
    List<Both<Integer>> all() {
        return usable.client().stream()
                .flatMap(client -> usable.server().stream().map(server -> new Both<>(client, server)))
                .filter(pair -> portsOf(pair)
                        .client()
                        .linkLayer()
                        .equals(portsOf(pair).server().linkLayer()))
                .sorted(Comparator.comparingInt(pair -> -affinity(pair)))
                .toList();
    }

    private Both<PortInfo> portsOf(Both<Integer> pair) {
        return new Both<>(ports.client().get(pair.client()), ports.server().get(pair.server()));
    }

    private int affinity(Both<Integer> pair) {
        Both<PortInfo> both = portsOf(pair);
        Both<List<String>> networks = both.map(port -> port.gids().stream()
                .map(GidInfo::network)
                .filter(network -> !network.isEmpty())
                .toList());
        return likeness.score(both.client(), both.server()) * LIKENESS_UNIT
                + (Collections.disjoint(networks.client(), networks.server()) ? 0 : SAME_SUBNET);
    }

    /** Returns the ways to address a pair of ports, the best first. There is always one, if only to report its failure. */
    List<Candidate> candidates(Both<Integer> pair, Both<Offer> offers) {
        Both<PortInfo> both = portsOf(pair);
        Both<Integer> given = offers.map(Offer::gidIndex);
        if (!both.client().isEthernet()) {
            boolean global = given.stream().anyMatch(index -> index >= 0);
            return List.of(new Candidate(pair, given.map(index -> global ? Math.max(0, index) : Candidate.BY_LID)));
        }
        List<GidInfo> serverGids = gids(both.server(), given.server());
        List<Candidate> ways = gids(both.client(), given.client()).stream()
                .flatMap(client -> serverGids.stream()
                        .filter(server ->
                                server.version().equals(client.version()) && server.isIpv4() == client.isIpv4())
                        .filter(server -> client.isIpv4()
                                || client.network().isEmpty()
                                        == server.network().isEmpty())
                        .map(server -> new Both<>(client, server)))
                .sorted(Comparator.comparing(
                                (Both<GidInfo> gids) -> !gids.client().version().equals(GidInfo.ROCE_V2))
                        .thenComparing(gids -> !gids.client().isIpv4()
                                && gids.client().network().isEmpty())
                        .thenComparing(gids ->
                                !gids.client().network().equals(gids.server().network()))
                        .thenComparing(gids -> !gids.client().isIpv4()))
                .map(gids -> new Candidate(pair, gids.map(GidInfo::index)))
                .toList();
        return ways.isEmpty() ? List.of(new Candidate(pair, given)) : ways;
    }

    private static List<GidInfo> gids(PortInfo port, int given) {
        return port.gids().stream()
                .filter(gid -> given >= 0 ? gid.index() == given : gid.usable() && gid.index() <= MAX_GID_INDEX)
                .toList();
    }
}
