package io.verbs4j.check.fabric;

import io.verbs4j.check.baseline.KindComparison;
import io.verbs4j.check.checks.RecentEventsCheck;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Subject;
import io.verbs4j.check.topology.Topology;
import io.verbs4j.tools.host.PortCounters;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The faults that a host's own inventory, counters or driver show, so that no comparison of tests is needed to place them. */
final class DirectFaults {
    /** The check that a rank fails if it has joined, but cannot test anything. */
    static final String START = "start";

    /** A switch that fails or is set up wrongly shows on its hosts as one of these, or as a flap. */
    private static final Set<String> OF_LINK =
            Set.of(KindComparison.PORT, KindComparison.RATE, RecentEventsCheck.NAME, "driver");

    /** Without a topology, so many hosts with such a fault on the same port are taken to share a switch. */
    private static final int LIKE_A_SWITCH = 4;

    /** What makes two faults the same one, on one host or on two. Figures tell too few ports for --rails from no port at all. */
    private record Key(String check, Subject subject, boolean hasFigures, boolean isReset) {
        static Key of(Finding fault) {
            return new Key(
                    fault.check(), fault.subject(), !fault.values().isEmpty(), RecentEventsCheck.tellsOfReset(fault));
        }
    }

    /** A fault that says more about the options or the network than about the hosts that have it. */
    record Shared(Finding example, List<Integer> hosts, boolean onTheSamePort) {}

    /** @param own each host's faults that are not shared, if it has any */
    record Attribution(List<Shared> shared, Map<Integer, List<Finding>> own) {}

    private record OnHost(int host, Finding fault) {}

    private final TestGraph graph;
    private final Layout layout;
    private final Map<Integer, Map<Key, Finding>> faultsByHost = new TreeMap<>();

    DirectFaults(TestGraph graph, Layout layout) {
        this.graph = graph;
        this.layout = layout;
    }

    /** Keeps the first finding of each kind about each subject. It does not name its host. */
    void add(int host, Finding fault) {
        Finding earlier =
                faultsByHost.computeIfAbsent(host, _ -> new LinkedHashMap<>()).putIfAbsent(Key.of(fault), fault);
        // A card that is missing may have left its name to another, so that name marks nothing.
        if (earlier == null && !fault.check().equals(KindComparison.PORT)) {
            portsOf(host, fault.subject().device()).forEach(graph::markBad);
        }
    }

    IntStream portsOf(int host, String device) {
        return IntStream.range(graph.port(host, 0), graph.controlPort(host))
                .filter(port -> graph.deviceOf(port).equals(device));
    }

    Optional<Topology.Place> placeOf(int host, String device) {
        return portsOf(host, device)
                .boxed()
                .findFirst()
                .flatMap(graph::infoOf)
                .flatMap(port -> layout.placeOf(host, port));
    }

    /** Is like {@link #placeOf}, but takes the host's first port if no device is named. */
    Optional<Topology.Place> placeOfAny(int host, String device) {
        return placeOf(host, device.isEmpty() ? graph.deviceOf(graph.port(host, 0)) : device);
    }

    /** Faults are shared if several hosts have one on the same port, or if most hosts fail one check on any port. */
    Attribution attribute(int joined) {
        List<OnHost> left = new ArrayList<>();
        faultsByHost.forEach((host, faults) -> faults.values().forEach(fault -> left.add(new OnHost(host, fault))));
        long started = joined
                - left.stream().filter(each -> each.fault.check().equals(START)).count();
        List<Shared> shared = new ArrayList<>();
        take(
                left,
                shared,
                true,
                each -> Key.of(each.fault),
                same -> same.getFirst().fault.check().equals(START)
                        ? 2 * same.size() > joined
                        : 4L * same.size() >= started);
        take(
                left,
                shared,
                true,
                each -> List.of(Key.of(each.fault), leafOf(each)),
                same -> isOfLink(same.getFirst().fault)
                        && (same.size() >= LIKE_A_SWITCH
                                || !leafOf(same.getFirst()).isEmpty()));
        take(
                left,
                shared,
                true,
                each -> List.of(Key.of(each.fault), layout.blockOf(each.host)),
                same -> isOfLink(same.getFirst().fault)
                        && leafOf(same.getFirst()).isEmpty());
        left.replaceAll(each -> isOfLink(each.fault) && isAloneUnderItsSwitch(each)
                ? new OnHost(each.host, each.fault.withoutDraining())
                : each);
        take(
                left,
                shared,
                false,
                each -> List.of(
                        each.fault.check(), each.fault.values().isEmpty(), RecentEventsCheck.tellsOfReset(each.fault)),
                same -> 2L * hostsOf(same).size() > started
                        && !same.getFirst().fault.check().equals(START));
        return new Attribution(
                shared,
                left.stream()
                        .collect(Collectors.groupingBy(
                                OnHost::host, TreeMap::new, Collectors.mapping(OnHost::fault, Collectors.toList()))));
    }

    /** Groups the faults that are left, and moves each group of several hosts that passes the test to the shared ones. */
    private static void take(
            List<OnHost> left,
            List<Shared> shared,
            boolean onTheSamePort,
            Function<OnHost, Object> key,
            Predicate<List<OnHost>> isShared) {
        Set<Object> taken = new HashSet<>();
        left.stream()
                .collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()))
                .forEach((common, same) -> {
                    if (hostsOf(same).size() > 1 && isShared.test(same)) {
                        shared.add(new Shared(same.getFirst().fault, hostsOf(same), onTheSamePort));
                        taken.add(common);
                    }
                });
        left.removeIf(each -> taken.contains(key.apply(each)));
    }

    private static List<Integer> hostsOf(List<OnHost> faults) {
        return faults.stream().map(OnHost::host).distinct().toList();
    }

    /** Only a topology can tell that, and the host's link then says as much about its switch. */
    private boolean isAloneUnderItsSwitch(OnHost each) {
        String leaf = leafOf(each);
        return !leaf.isEmpty()
                && IntStream.range(0, graph.size())
                        .filter(port -> graph.rateOf(port) > 0 && graph.hostOf(port) != each.host)
                        .noneMatch(port -> layout.placeOf(
                                        graph.hostOf(port), graph.infoOf(port).orElseThrow())
                                .filter(place -> place.switches().getFirst().equals(leaf))
                                .isPresent());
    }

    private String leafOf(OnHost each) {
        return placeOfAny(each.host, each.fault.subject().device())
                .map(place -> place.switches().getFirst())
                .orElse("");
    }

    static boolean isOfLink(Finding fault) {
        boolean hasNoPort = fault.check().equals("rails") && fault.values().isEmpty();
        return hasNoPort
                || OF_LINK.contains(fault.check())
                || fault.values().keySet().stream().anyMatch(PortCounters::isFlap);
    }
}
