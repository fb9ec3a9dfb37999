package io.verbs4j.check.fabric;

import io.verbs4j.check.model.RankPair;
import io.verbs4j.check.topology.Topology;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PortInfo;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which hosts are near each other in the network. Without a topology, consecutive ranks are likely to share a switch. */
final class Layout {
    private static final int BLOCK = 4;

    private final Topology topology;
    private final List<String> names;

    /** Each host's switches, by its first usable port. They are empty where the topology does not tell. */
    private final List<List<String>> switches;

    /** Small sets of hosts that are under one leaf, or likely to be. */
    final List<List<Integer>> blocks = new ArrayList<>();

    private final int[] blockOfHost;

    Layout(Topology topology, List<String> names, List<Inventory> inventories) {
        this.topology = topology;
        this.names = names;
        switches = IntStream.range(0, names.size())
                .mapToObj(host -> inventories.get(host).usable().stream()
                        .flatMap(port -> placeOf(host, port).stream())
                        .findFirst()
                        .map(Topology.Place::switches)
                        .orElse(List.of()))
                .toList();
        blockOfHost = new int[names.size()];
        for (List<Integer> leaf :
                groupBy(IntStream.range(0, names.size()).boxed().toList(), 0)) {
            for (int first = 0; first < leaf.size(); ) {
                // The last block takes the hosts that are too few for another.
                int end = leaf.size() - first < 2 * BLOCK ? leaf.size() : first + BLOCK;
                leaf.subList(first, end).forEach(host -> blockOfHost[host] = blocks.size());
                blocks.add(leaf.subList(first, end));
                first = end;
            }
        }
    }

    static Layout unknown(int hosts) {
        return new Layout(
                Topology.NONE,
                Collections.nCopies(hosts, ""),
                Collections.nCopies(hosts, Inventory.ofPorts(List.of())));
    }

    int hosts() {
        return names.size();
    }

    Optional<Topology.Place> placeOf(int host, PortInfo port) {
        return topology.placeOf(names.get(host), port);
    }

    int blockOf(int host) {
        return blockOfHost[host];
    }

    /** Cuts each leaf into runs of so many consecutive hosts. Without a topology, all hosts count as one leaf. */
    List<List<Integer>> runsOf(int length) {
        List<List<Integer>> runs = new ArrayList<>();
        for (List<Integer> leaf : groupBy(IntStream.range(0, hosts()).boxed().toList(), 0)) {
            for (int first = 0; first < leaf.size(); first += length) {
                runs.add(leaf.subList(first, Math.min(first + length, leaf.size())));
            }
        }
        return runs;
    }

    boolean areNear(int host, int other) {
        return blockOfHost[host] == blockOfHost[other];
    }

    /** Orders a host's partners by how likely they are to share its switch. */
    int distance(int host, int other) {
        return (areNear(host, other) ? 0 : switchAt(host, 0).equals(switchAt(other, 0)) ? hosts() : 2 * hosts())
                + Math.abs(host - other);
    }

    /** Returns the hosts with a usable port of which a topology that was given says nothing. */
    List<String> unplacedAmong(BitSet fit) {
        return fit.stream()
                .filter(host -> !topology.isEmpty() && switches.get(host).isEmpty())
                .mapToObj(names::get)
                .toList();
    }

    /** Returns whether a topology was given, but is that of other hosts. */
    boolean placesNoneOf(BitSet fit) {
        return !fit.isEmpty() && unplacedAmong(fit).size() == fit.cardinality();
    }

    private String switchAt(int host, int level) {
        return level < switches.get(host).size() ? switches.get(host).get(level) : "";
    }

    private Collection<List<Integer>> groupBy(List<Integer> hosts, int level) {
        return hosts.stream()
                .collect(Collectors.groupingBy(host -> switchAt(host, level), LinkedHashMap::new, Collectors.toList()))
                .values();
    }

    /** Returns the further pairs that it takes for some pair to go from each switch to another under the same switch above. */
    List<RankPair> pairsToCover(Set<RankPair> planned, Random random) {
        List<Integer> placed = IntStream.range(0, hosts())
                .filter(host -> !switches.get(host).isEmpty())
                .boxed()
                .toList();
        Set<RankPair> pairs = new LinkedHashSet<>();
        int levels = switches.stream().mapToInt(List::size).max().orElse(0);
        for (int each = 0; each < levels; each++) {
            int level = each;
            Set<String> covered = planned.stream()
                    .filter(pair -> switchAt(pair.low(), level + 1).equals(switchAt(pair.high(), level + 1))
                            && !switchAt(pair.low(), level).equals(switchAt(pair.high(), level)))
                    .flatMap(pair -> Stream.of(switchAt(pair.low(), level), switchAt(pair.high(), level)))
                    .collect(Collectors.toSet());
            for (List<Integer> parent : groupBy(placed, level + 1)) {
                List<List<Integer>> children = List.copyOf(groupBy(parent, level));
                for (int child = 0; child < children.size() && children.size() > 1; child++) {
                    List<Integer> own = children.get(child);
                    List<Integer> next = children.get((child + 1) % children.size());
                    if (covered.add(switchAt(own.getFirst(), level))) {
                        covered.add(switchAt(next.getFirst(), level));
                        pairs.add(RankPair.of(
                                own.get(random.nextInt(own.size())), next.get(random.nextInt(next.size()))));
                    }
                }
            }
        }
        return List.copyOf(pairs);
    }

    /** Returns the lowest switch that nearly all of these places lie under. */
    static Optional<String> commonSwitch(List<Optional<Topology.Place>> places) {
        Map<String, Long> counts = places.stream()
                .flatMap(Optional::stream)
                .flatMap(place -> place.switches().stream())
                .collect(Collectors.groupingBy(name -> name, Collectors.counting()));
        return places.stream()
                .flatMap(Optional::stream)
                .flatMap(place -> place.switches().stream()
                        .filter(name -> 4 * counts.getOrDefault(name, 0L) >= 3L * places.size())
                        .limit(1))
                .min(Comparator.comparing(name -> counts.getOrDefault(name, 0L)));
    }
}
