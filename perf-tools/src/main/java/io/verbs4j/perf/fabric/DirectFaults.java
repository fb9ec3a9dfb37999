package io.verbs4j.perf.fabric;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The faults that a host's own inventory, counters or driver show, so that no comparison of tests is needed to place them. */
final class DirectFaults {
    /** The kind of fault of a rank that joined, but cannot test anything. */
    static final String START = "start";

    /** The device is empty if the fault is the whole host's. */
    record Entry(String device, String kind, String text) {}

    private final TestGraph graph;
    private final Map<Integer, Map<String, Entry>> entriesByHost = new TreeMap<>();

    DirectFaults(TestGraph graph) {
        this.graph = graph;
    }

    /** Keeps the first text for each device and kind of fault. */
    void add(int host, String device, String kind, String text) {
        Entry earlier = entriesByHost
                .computeIfAbsent(host, _ -> new LinkedHashMap<>())
                .putIfAbsent(device + " " + kind, new Entry(device, kind, text));
        if (earlier == null) {
            // A card that is missing may have left its name to another, so that name marks nothing.
            portsOf(host, device).filter(_ -> !kind.equals("port")).forEach(graph::markBad);
        }
    }

    IntStream portsOf(int host, String device) {
        return IntStream.range(graph.port(host, 0), graph.controlPort(host))
                .filter(port -> graph.deviceOf(port).equals(device));
    }

    /**
     * Returns the hosts whose faults say more about the options or the cluster than about each of them. That is so if most of
     * the ranks that joined cannot start, or if three or more joined and all have the same faults.
     */
    static List<Integer> sharingOneCause(Map<Integer, List<Entry>> byHost, int joined) {
        List<Integer> unstarted = byHost.entrySet().stream()
                .filter(host -> host.getValue().getFirst().kind.equals(START))
                .map(Map.Entry::getKey)
                .toList();
        boolean allAlike = joined > 2 && byHost.size() == joined && new HashSet<>(byHost.values()).size() == 1;
        return 2 * unstarted.size() > joined ? unstarted : allAlike ? List.copyOf(byHost.keySet()) : List.of();
    }

    /** Returns the faults of each host that has some, by rank. */
    Map<Integer, List<Entry>> byHost() {
        Map<Integer, List<Entry>> lists = new TreeMap<>();
        entriesByHost.forEach((host, entries) -> lists.put(host, List.copyOf(entries.values())));
        return lists;
    }
}
