package io.verbs4j.perf.fabric;

import io.verbs4j.perf.compare.Baseline;
import io.verbs4j.perf.fabric.FabricVerdict.Cause;
import io.verbs4j.perf.fabric.FabricVerdict.Remark;
import io.verbs4j.perf.fabric.FabricVerdict.Suspect;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Phrases;
import io.verbs4j.perf.verify.RailJudgement.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Merges the faults of different rails that are really one, and puts them into words. */
record FaultMessages(TestGraph graph, List<String> names) {
    private static final String UNDER_LOAD = " It fails only under load: a pair that was retested alone passed.";

    String host(int rank) {
        return "rank " + rank + " (" + names.get(rank) + ")";
    }

    String between(int port, int partner) {
        return (names.get(graph.hostOf(port)) + " " + graph.deviceOf(port)).strip() + " to "
                + (names.get(graph.hostOf(partner)) + " " + graph.deviceOf(partner)).strip();
    }

    Remark isolated(FaultLocator.IsolatedFailure failure) {
        return new Remark(
                List.of(graph.hostOf(failure.port()), graph.hostOf(failure.partner())),
                between(failure.port(), failure.partner())
                        + graph.messageOf(failure.port(), failure.partner())
                                .map(text -> ": " + text)
                                .orElse("."));
    }

    /** Returns the faults of the fabric first, and then one suspect for each host that has a fault. */
    List<Suspect> suspects(DirectFaults direct, int joined, List<Fault> faults, Set<Fault> onlyUnderLoad) {
        List<List<Fault>> merged = new ArrayList<>();
        Map<Integer, List<Fault>> portFaults = new TreeMap<>();
        for (Fault fault : faults) {
            if (fault.scope() == Fault.Scope.PORT || fault.scope() == Fault.Scope.PORT_AMID_OTHERS) {
                portFaults
                        .computeIfAbsent(hostsOf(fault.ports()).getFirst(), _ -> new ArrayList<>())
                        .add(fault);
            } else {
                merged.stream()
                        .filter(others -> areOne(others.getFirst(), fault))
                        .findFirst()
                        .ifPresentOrElse(
                                others -> others.add(fault), () -> merged.add(new ArrayList<>(List.of(fault))));
            }
        }
        List<Suspect> suspects = new ArrayList<>();
        merged.forEach(same -> suspects.add(ofFabric(same, onlyUnderLoad.containsAll(same))));

        Map<Integer, List<DirectFaults.Entry>> entries = direct.byHost();
        List<Integer> sharing = DirectFaults.sharingOneCause(entries, joined);
        if (!sharing.isEmpty()) {
            int first = sharing.getFirst();
            List<DirectFaults.Entry> shared = Objects.requireNonNull(entries.get(first));
            suspects.add(new Suspect(
                    Suspect.NO_HOST,
                    List.of(),
                    (sharing.size() == names.size() ? "every host" : describe(sharing)) + ": " + textOf(shared),
                    textOf(shared),
                    "cluster",
                    List.of(),
                    List.of(),
                    "",
                    shared.stream().map(entry -> causeOf(first, entry, direct)).toList()));
            sharing.forEach(entries::remove);
        }
        Set<Integer> hosts = new TreeSet<>(entries.keySet());
        hosts.addAll(portFaults.keySet());
        hosts.forEach(host -> suspects.add(ofHost(
                host,
                entries.getOrDefault(host, List.of()),
                portFaults.getOrDefault(host, List.of()),
                direct,
                onlyUnderLoad)));
        return suspects;
    }

    private boolean areOne(Fault one, Fault other) {
        Set<Integer> shared = new HashSet<>(hostsOf(one.ports()));
        shared.retainAll(new HashSet<>(hostsOf(other.ports())));
        return one.scope() == other.scope()
                && one.evidence().commonestFailure() == other.evidence().commonestFailure()
                && 2 * shared.size()
                        > Math.max(
                                hostsOf(one.ports()).size(),
                                hostsOf(other.ports()).size());
    }

    private List<Integer> hostsOf(List<Integer> ports) {
        return ports.stream().map(graph::hostOf).distinct().sorted().toList();
    }

    private static String textOf(List<DirectFaults.Entry> entries) {
        return entries.stream().map(DirectFaults.Entry::text).distinct().collect(Collectors.joining(" "));
    }

    private String exampleOf(Fault fault) {
        Evidence evidence = fault.evidence();
        return graph.messageOf(evidence.examplePort, evidence.examplePartner).orElse("");
    }

    private Suspect ofHost(
            int host,
            List<DirectFaults.Entry> entries,
            List<Fault> faults,
            DirectFaults direct,
            Set<Fault> onlyUnderLoad) {
        List<Integer> failing =
                faults.stream().flatMap(fault -> fault.ports().stream()).toList();
        List<String> devices = Stream.concat(
                        entries.stream().map(DirectFaults.Entry::device),
                        failing.stream().map(graph::deviceOf))
                .distinct()
                .toList();
        List<String> rails = Stream.concat(
                        entries.stream()
                                .flatMap(entry -> direct.portsOf(host, entry.device())
                                        .filter(graph::isKnownBad)
                                        .boxed()),
                        failing.stream())
                .distinct()
                .filter(port -> !graph.railOf(port).isEmpty())
                .map(port -> graph.railOf(port) + " (" + graph.deviceOf(port) + ")")
                .toList();
        String text = textOf(entries);
        if (!faults.isEmpty()) {
            List<String> subjects = failing.stream()
                    .map(port -> graph.infoOf(port).map(PortInfo::name).orElse("The host"))
                    .toList();
            text += " " + Phrases.list(subjects) + " failed " + counts(faults, 1)
                    + (faults.getFirst().scope() == Fault.Scope.PORT
                            ? " with hosts that pass with others."
                            : ", which the fault of the network alone does not explain.")
                    + (onlyUnderLoad.containsAll(faults) ? UNDER_LOAD : "");
        }
        boolean whole = devices.contains("") || (devices.size() > 1 && devices.size() >= graph.usablePortsOf(host));
        return new Suspect(
                host,
                rails,
                host(host) + ": " + text.strip(),
                faults.isEmpty() ? entries.getFirst().text() : exampleOf(faults.getFirst()),
                whole ? "host" : "port",
                devices.stream().filter(device -> !device.isEmpty()).toList(),
                List.of(),
                names.get(host),
                Stream.concat(
                                entries.stream().map(entry -> causeOf(host, entry, direct)),
                                faults.stream().flatMap(this::causesOf))
                        .toList());
    }

    /** A finding is about a device, and its text names the port if the device has several. */
    private Cause causeOf(int host, DirectFaults.Entry entry, DirectFaults direct) {
        int port = direct.portsOf(host, entry.device())
                .mapToObj(graph::infoOf)
                .flatMap(Optional::stream)
                .max(Comparator.comparing(info -> entry.text().contains(info.name())))
                .map(PortInfo::port)
                .orElse(0);
        return new Cause(entry.device(), port, entry.kind());
    }

    private Stream<Cause> causesOf(Fault fault) {
        return fault.ports().stream()
                .map(port -> new Cause(
                        graph.deviceOf(port),
                        graph.infoOf(port).map(PortInfo::port).orElse(0),
                        symptomOf(fault)));
    }

    private static String symptomOf(Fault fault) {
        return fault.evidence().commonestFailure().word();
    }

    /** The divisor is 2 where the evidence has counted each test at both of its ends. */
    private static String counts(List<Fault> faults, int divisor) {
        return faults.stream().mapToLong(fault -> fault.evidence().failures).sum() / divisor + " of "
                + faults.stream().mapToLong(fault -> fault.evidence().tests).sum() / divisor + " tests";
    }

    private Suspect ofFabric(List<Fault> same, boolean onlyUnderLoad) {
        Fault first = Collections.max(same, Comparator.comparingLong(fault -> fault.evidence().failures));
        List<String> rails = same.stream()
                .flatMap(fault -> fault.ports().stream())
                .map(graph::railOf)
                .filter(rail -> !rail.isEmpty())
                .distinct()
                .toList();
        String where = rails.isEmpty() ? "" : " on " + Phrases.list(rails);
        List<List<Integer>> groups = first.groups().stream().map(this::hostsOf).toList();
        Outcome failure = first.evidence().commonestFailure();
        boolean all = same.stream().allMatch(fault -> fault.evidence().failures == fault.evidence().tests);
        String text = switch (first.scope()) {
            case GROUP ->
                "a group of " + describe(groups.getFirst()) + where + ": They "
                        + (failure == Outcome.UNREACHABLE && all
                                ? "reach each other, but nobody else."
                                : "pass with each other, but " + counts(same, 1) + " with other hosts "
                                        + (failure == Outcome.SLOW ? "were slow." : "failed."))
                        + " Check the uplinks of their switch. No host is at fault.";
            case CROSSING ->
                "the links between " + groups.size() + " groups" + where + ": "
                        + (failure == Outcome.UNREACHABLE && all
                                ? "The groups cannot reach each other."
                                : failure == Outcome.SLOW && all
                                        ? "Every pair that crosses groups is slow."
                                        : "Across groups, " + counts(same, 2)
                                                + (failure == Outcome.SLOW ? " were slow." : " failed."))
                        + " The groups have "
                        + Phrases.list(groups.stream().map(this::describe).toList())
                        + ". Check the switches between them. No host is at fault.";
            default ->
                "every host" + where + ": " + counts(same, 2) + " failed, so look at what the hosts share, such as the"
                        + " switches or a setting.";
        };
        return new Suspect(
                Suspect.NO_HOST,
                rails,
                text + (onlyUnderLoad ? UNDER_LOAD : ""),
                // One pair's advice, to check its route or its cable, would mislead about a group that is cut off.
                first.scope() != Fault.Scope.RAIL && failure == Outcome.UNREACHABLE ? "" : exampleOf(first),
                first.scope().name().toLowerCase(Locale.ROOT),
                List.of(),
                first.scope() == Fault.Scope.RAIL ? List.of() : groups,
                "",
                List.of(new Cause("", 0, symptomOf(first))));
    }

    private String describe(List<Integer> hosts) {
        return Phrases.count(hosts.size(), "host") + " ("
                + Phrases.list(hosts.stream().sorted().map(names::get).toList()) + ")";
    }

    /** Returns the warnings about the kinds of host, and about kinds that are on separate fabrics. */
    List<Remark> aboutKinds(Baseline baseline) {
        List<Remark> remarks = new ArrayList<>();
        baseline.remarks().stream()
                .filter(finding -> finding.status() == Finding.Status.WARN)
                .forEach(finding -> remarks.add(new Remark(List.of(), finding.detail())));
        for (int kind = 0; kind < baseline.kinds(); kind++) {
            for (int other = 0; other < kind; other++) {
                if (graph.areSeparate(kind, other)) {
                    remarks.add(new Remark(
                            List.of(),
                            "Two groups cannot reach each other: " + describe(baseline.membersOf(other)) + " and "
                                    + describe(baseline.membersOf(kind))
                                    + ". They are different kinds of host, so they are"
                                    + " taken to be on separate fabrics, and no host is at fault."));
                }
            }
        }
        return remarks;
    }

    /** Returns what is worth saying but is no fault: the kinds of host, and the devices that lead to no network. */
    List<Remark> notes(Baseline baseline) {
        Warnings leftOut = new Warnings(names);
        for (int host = 0; host < names.size(); host++) {
            Map<String, List<String>> devicesByReason = baseline.host(host).leftOut().stream()
                    .filter(device -> !device.byOption())
                    .collect(Collectors.groupingBy(
                            Inventory.LeftOut::reason,
                            LinkedHashMap::new,
                            Collectors.mapping(Inventory.LeftOut::device, Collectors.toList())));
            for (Map.Entry<String, List<String>> devices : devicesByReason.entrySet()) {
                leftOut.add(host, "Left out: " + Phrases.list(devices.getValue()) + ". " + devices.getKey());
            }
        }
        return Stream.concat(
                        baseline.remarks().stream()
                                .filter(finding -> finding.status() == Finding.Status.PASS)
                                .map(finding -> new Remark(List.of(), finding.detail())),
                        leftOut.remarks().stream())
                .toList();
    }
}
