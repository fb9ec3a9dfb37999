package io.verbs4j.perf.compare;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Phrases;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What each host of a cluster, or of a pair, should be like, and how it differs from that. */
public final class Baseline {
    private final List<Inventory> hosts;
    private final int[] kindOfHost;
    private final List<List<Integer>> membersOfKind = new ArrayList<>();
    private final Map<Integer, Map<String, Expectation>> expectations = new HashMap<>();
    private final List<Deviation> deviations = new ArrayList<>();
    private final List<Finding> remarks = new ArrayList<>();

    /** Compares the hosts. Their names are needed only to describe the kinds. */
    public Baseline(List<Inventory> hosts, List<String> names, RailCount wanted) {
        this.hosts = hosts;
        kindOfHost = new int[hosts.size()];
        // A host with no usable port says nothing about what the others should be like.
        List<Integer> working = IntStream.range(0, hosts.size())
                .filter(host -> !hosts.get(host).usable().isEmpty())
                .boxed()
                .toList();
        List<HostKinds.Kind> kinds =
                HostKinds.of(working.stream().map(hosts::get).toList());
        List<String> descriptions = new ArrayList<>();
        for (HostKinds.Kind kind : kinds) {
            List<Integer> members = kind.members().stream().map(working::get).toList();
            members.forEach(host -> kindOfHost[host] = membersOfKind.size());
            membersOfKind.add(members);
            KindComparison comparison =
                    new KindComparison(hosts, members, members.size() == 2 ? "the other host has" : "other hosts have");
            expectations.putAll(comparison.expectations);
            deviations.addAll(comparison.deviations);
            descriptions.add(describe(members, names));
        }
        if (kinds.size() > 1) {
            // Hosts of the same hardware were told apart by their ports alone, so the user should confirm it.
            boolean guessed = kinds.stream().anyMatch(HostKinds.Kind::hasHardwareOfAnotherKind);
            remarks.add(new Finding(
                    guessed ? Finding.Status.WARN : Finding.Status.PASS,
                    "hosts",
                    "The hosts are of " + kinds.size() + " kinds, and each is compared only with its own: "
                            + String.join("; ", descriptions) + "."));
        }
        addOwnEvidence(wanted);
    }

    /** Returns how a host differs from one that is known to be good. */
    public static List<Finding> differences(Inventory good, Inventory host) {
        return new KindComparison(List.of(good, host), List.of(0, 1), "the expected host has")
                .deviations.stream()
                        .filter(deviation -> deviation.host() == 1)
                        .map(Deviation::finding)
                        .toList();
    }

    private String describe(List<Integer> members, List<String> names) {
        Map<Double, Long> portsByRate = hosts.get(members.getFirst()).usable().stream()
                .collect(Collectors.groupingBy(
                        PortInfo::rate, () -> new TreeMap<Double, Long>().reversed(), Collectors.counting()));
        return Phrases.list(members.stream().sorted().map(names::get).toList()) + " with "
                + Phrases.list(portsByRate.entrySet().stream()
                        .map(rate -> Phrases.count(rate.getValue(), "port") + " of " + Phrases.gbps(rate.getKey()))
                        .toList());
    }

    /** Adds what a host's own ports show, unless the comparison with other hosts has explained it better. */
    private void addOwnEvidence(RailCount wanted) {
        Set<Integer> failed = deviations.stream()
                .filter(Deviation::isFailure)
                .map(Deviation::host)
                .collect(Collectors.toSet());
        Set<String> named = deviations.stream()
                .map(deviation -> deviation.host() + " " + deviation.device())
                .collect(Collectors.toSet());
        for (int host = 0; host < hosts.size(); host++) {
            for (Deviation own : new SiblingComparison(host, hosts.get(host)).forCluster(wanted)) {
                boolean explained = own.device().isEmpty()
                        ? failed.contains(host)
                        : !own.isFailure() && named.contains(host + " " + own.device());
                if (!explained) {
                    deviations.add(own);
                }
            }
        }
        deviations.sort(Comparator.comparingInt(Deviation::host));
    }

    public Inventory host(int host) {
        return hosts.get(host);
    }

    public int kinds() {
        return membersOfKind.size();
    }

    /** A host with no usable port counts as one of the first kind. */
    public int kindOf(int host) {
        return kindOfHost[host];
    }

    public List<Integer> membersOf(int kind) {
        return membersOfKind.get(kind);
    }

    /** The port must be usable. */
    public Expectation expectation(int host, PortInfo port) {
        return Objects.requireNonNull(expectations.getOrDefault(host, Map.of()).get(port.name()));
    }

    /** Returns them in the order of the hosts. */
    public List<Deviation> deviations() {
        return deviations;
    }

    /** Returns what should be said of the hosts as a whole. */
    public List<Finding> remarks() {
        return remarks;
    }
}
