package io.verbs4j.perf.stored;

import io.verbs4j.perf.export.CheckSummary.DeviceFigures;
import io.verbs4j.perf.fabric.FabricVerdict;
import io.verbs4j.perf.fabric.PairOutcome;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.stored.PortResult.State;
import io.verbs4j.perf.verify.RailJudgement.Outcome;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Gathers each port's tests from a {@code fabric} run. A port is bad only if a suspect names it, never for its partner's fault. */
final class FabricPorts {
    /** The first release named a suspect's devices only in its rails, as in "10.0.0.0/24 (mlx5_0)". */
    private static final Pattern DEVICE_OF_RAIL = Pattern.compile("\\(([^()]+)\\)$");

    private final List<String> names;
    private final List<Map<String, PortResult>> portsOfHost = new ArrayList<>();
    private final List<FabricVerdict.Suspect> suspects;
    private final Set<PortResult> blamed = new HashSet<>();
    private final Set<PortResult> passedOnce = new HashSet<>();
    private final Set<Integer> wholeHosts = new HashSet<>();
    private final Map<PortResult, Map<String, Integer>> railCounts = new HashMap<>();
    private final Map<String, PortResult> typicalOfRail = new HashMap<>();

    FabricPorts(List<String> names, List<Inventory> inventories, List<FabricVerdict.Suspect> suspects) {
        this.names = names;
        this.suspects = suspects;
        IntFunction<List<PortInfo>> listed = rank ->
                inventories.isEmpty() ? List.of() : inventories.get(rank).ports();
        for (int rank = 0; rank < names.size(); rank++) {
            addHost(listed.apply(rank));
        }
        for (FabricVerdict.Suspect suspect : suspects) {
            if (suspect.rank() != FabricVerdict.Suspect.NO_HOST) {
                faultsOf(suspect).forEach(fault -> blame(suspect.rank(), fault, listed.apply(suspect.rank())));
            }
        }
    }

    private void addHost(List<PortInfo> listed) {
        int rank = portsOfHost.size();
        portsOfHost.add(new LinkedHashMap<>());
        for (PortInfo info : listed) {
            PortResult port = port(rank, info.device());
            port.info = port.info().filter(PortInfo::isUsable).orElse(info);
        }
    }

    private void blame(int rank, FabricVerdict.Cause fault, List<PortInfo> listed) {
        if (fault.device().isEmpty()) {
            wholeHosts.add(rank);
            return;
        }
        PortResult port = port(rank, fault.device());
        port.worsenTo(State.ofCause(fault.cause()));
        blamed.add(port);
        listed.stream()
                .filter(info -> info.device().equals(fault.device()) && info.port() == fault.port())
                .forEach(info -> port.info = info);
    }

    private static List<FabricVerdict.Cause> faultsOf(FabricVerdict.Suspect suspect) {
        String cause = PairOutcome.OnRail.outcomeOf(suspect.example()).word();
        return !suspect.faults().isEmpty()
                ? suspect.faults()
                : (suspect.rails().isEmpty() ? List.of("") : suspect.rails())
                        .stream()
                                .map(DEVICE_OF_RAIL::matcher)
                                .map(device -> new FabricVerdict.Cause(device.find() ? device.group(1) : "", 0, cause))
                                .toList();
    }

    private PortResult port(int rank, String device) {
        return portsOfHost.get(rank).computeIfAbsent(device, _ -> new PortResult(names.get(rank), device, null));
    }

    void add(PairOutcome pair) {
        for (PairOutcome.OnRail rail : pair.rails()) {
            PortResult low = port(pair.ranks().low(), rail.devices().low());
            PortResult high = port(pair.ranks().high(), rail.devices().high());
            add(high, low, rail, rail.writeGbps(), rail.readGbps());
            // The first release measured one direction.
            add(
                    low,
                    high,
                    rail,
                    rail.reverseWriteGbps() > 0 ? rail.reverseWriteGbps() : rail.writeGbps(),
                    rail.reverseReadGbps() > 0 ? rail.reverseReadGbps() : rail.readGbps());
            if (!rail.counters().isEmpty()) {
                rail.counters().getFirst().forEach((name, growth) -> low.growth.merge(name, growth, Long::sum));
                rail.counters().getLast().forEach((name, growth) -> high.growth.merge(name, growth, Long::sum));
            }
        }
    }

    private void add(PortResult port, PortResult partner, PairOutcome.OnRail rail, double writeGbps, double readGbps) {
        DeviceFigures figures =
                new DeviceFigures(port.host, port.device, writeGbps, readGbps, rail.writeUsec(), rail.readUsec());
        port.best = rail.judged() == Outcome.NOT_JUDGED ? port.best : port.best.best(figures);
        railCounts.computeIfAbsent(port, _ -> new TreeMap<>()).merge(rail.rail(), 1, Integer::sum);
        if (rail.judged() == Outcome.PASSED) {
            passedOnce.add(port);
        } else if (rail.judged() != Outcome.NOT_JUDGED && !blamed.contains(partner) && port.failure == null) {
            port.failure = new PortResult.Failure(partner, figures);
        }
    }

    /** Call it after the last pair. */
    void conclude() {
        // A swapped cable puts a few of a healthy port's tests on another rail.
        railCounts.forEach((port, counts) -> port.rail =
                Collections.max(counts.entrySet(), Map.Entry.comparingByValue()).getKey());
        Map<String, String> railOfDevice = new HashMap<>();
        all().filter(port -> !port.rail.isEmpty()).forEach(port -> railOfDevice.putIfAbsent(port.device, port.rail));
        for (int rank = 0; rank < names.size(); rank++) {
            Collection<PortResult> ports = portsOfHost.get(rank).values();
            Set<String> taken = ports.stream().map(PortResult::rail).collect(Collectors.toSet());
            for (PortResult port : ports) {
                String usual = railOfDevice.get(port.device);
                port.rail = port.rail.isEmpty() && usual != null && taken.add(usual) ? usual : port.rail;
                if (!blamed.contains(port)) {
                    port.state = passedOnce.contains(port)
                            ? State.PASSED
                            : wholeHosts.contains(rank)
                                    ? State.FAULTY
                                    : port.failure != null ? State.NETWORK : State.UNTESTED;
                }
            }
        }
        suspects.stream()
                .filter(suspect -> suspect.rank() == FabricVerdict.Suspect.NO_HOST)
                .flatMap(this::affectedBy)
                .forEach(port -> port.worsenTo(State.NETWORK));
        all().filter(port -> port.state == State.PASSED)
                .collect(Collectors.groupingBy(PortResult::rail))
                .forEach((rail, ports) -> typicalOfRail.put(
                        rail,
                        ports.stream()
                                .sorted(Comparator.comparingDouble(port -> port.best.writeGbps()))
                                .toList()
                                .get(ports.size() / 2)));
    }

    private Stream<PortResult> all() {
        return portsOfHost.stream().flatMap(ports -> ports.values().stream());
    }

    /** Returns the ports whose tests failed through a fault for which no host is blamed. */
    private Stream<PortResult> affectedBy(FabricVerdict.Suspect suspect) {
        Stream<PortResult> ports = suspect.groups().isEmpty()
                ? all()
                : suspect.groups().stream()
                        .flatMap(List::stream)
                        .flatMap(rank -> portsOfHost.get(rank).values().stream());
        return ports.filter(port -> port.failure != null
                && !blamed.contains(port)
                && suspect.rails().contains(port.rail));
    }

    List<CheckResult.Host> hosts() {
        return IntStream.range(0, names.size())
                .mapToObj(rank -> new CheckResult.Host(
                        names.get(rank), List.copyOf(portsOfHost.get(rank).values())))
                .toList();
    }

    CheckResult.Suspect withEvidence(FabricVerdict.Suspect suspect) {
        boolean ofHost = suspect.rank() != FabricVerdict.Suspect.NO_HOST;
        List<String> subjects = ofHost
                ? List.of(names.get(suspect.rank()))
                : suspect.groups().size() == 1
                        ? suspect.groups().getFirst().stream()
                                .map(rank -> "group of " + names.get(rank))
                                .toList()
                        : suspect.rails().isEmpty()
                                ? List.of(suspect.scope())
                                : suspect.rails().stream()
                                        .map(rail -> suspect.scope() + " " + rail)
                                        .toList();
        Stream<PortResult> ports = ofHost
                ? portsOfHost.get(suspect.rank()).values().stream().filter(blamed::contains)
                : affectedBy(suspect);
        Set<String> keys = faultsOf(suspect).stream()
                .filter(_ -> suspect.showsFault())
                .flatMap(
                        fault -> subjects.stream().map(subject -> subject + " " + fault.device() + " " + fault.cause()))
                .collect(Collectors.toSet());
        return withEvidence("Suspect: " + suspect.line(), keys, ports);
    }

    CheckResult.Suspect withEvidence(FabricVerdict.Remark isolated) {
        List<String> hosts = isolated.ranks().stream().map(names::get).toList();
        return withEvidence(
                "Isolated failure: " + isolated.text(),
                Set.of("isolated " + new TreeSet<>(hosts)),
                isolated.ranks().stream()
                        .flatMap(rank -> portsOfHost.get(rank).values().stream())
                        .filter(port -> port.failure()
                                .filter(failure -> hosts.contains(failure.partner().host))
                                .isPresent()));
    }

    private CheckResult.Suspect withEvidence(String text, Set<String> keys, Stream<PortResult> candidates) {
        PortResult port =
                candidates.max(Comparator.comparing(PortResult::state)).orElse(null);
        PortResult typical = port == null ? null : typicalOfRail.get(port.rail);
        return new CheckResult.Suspect(
                text, keys, port, typical, port == null || port.failure == null ? typical : port.failure.partner());
    }
}
