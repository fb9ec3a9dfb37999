package io.verbs4j.perf.fabric;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what the failed pairs have in common: a whole rail, a host, or one host's port on a rail. It keeps counts for
 * each port, and one entry for each failure.
 */
final class FaultLocator {
    static final int EVERY_HOST = -1;

    /** A pair's failures that are on no rail, such as not reaching each other, are counted under this rail name. */
    private static final String WHOLE_PAIR = "";

    private static final double RAIL_FAILURE_FRACTION = 0.8;
    private static final double PORT_FAILURE_FRACTION = 0.5;

    /**
     * What many failures have in common.
     *
     * @param host a rank, or {@link #EVERY_HOST}
     * @param rails empty if the fault is not on a rail
     */
    record Fault(int host, List<String> rails, long failed, long tested, String example) {}

    /** A failure that no fault explains. Its rail is null if it is on none. */
    record IsolatedFailure(Rounds.Pair pair, @Nullable String rail, String problem) {}

    /** The faults, worst first, and the failures that remain. */
    record Conclusion(List<Fault> faults, List<IsolatedFailure> isolated) {}

    /** One host's port on one rail. */
    private static final class HostPort {
        final int host;
        final String rail;
        final List<Failure> failures = new ArrayList<>(0);
        String device = "";
        int tested;
        /** How many of its tests failed through a fault of the partner's port. */
        int explainedByPartner;

        HostPort(int host, String rail) {
            this.host = host;
            this.rail = rail;
        }
    }

    private static final class Failure {
        final HostPort low;
        final HostPort high;
        final String problem;
        boolean explained;

        Failure(HostPort low, HostPort high, String problem) {
            this.low = low;
            this.high = high;
            this.problem = problem;
        }
    }

    private final Map<String, Map<Integer, HostPort>> portsByRail = new LinkedHashMap<>();
    private final List<Failure> failures = new ArrayList<>();

    void add(PairOutcome outcome) {
        if (outcome.status() != PairOutcome.Status.NOT_RUN) {
            note(outcome.ranks(), WHOLE_PAIR, "", "", outcome.problem());
            outcome.rails()
                    .forEach(rail -> note(
                            outcome.ranks(),
                            rail.rail(),
                            rail.devices().low(),
                            rail.devices().high(),
                            rail.problem()));
        }
    }

    private void note(Rounds.Pair pair, String rail, String lowDevice, String highDevice, @Nullable String problem) {
        HostPort low = tested(pair.low(), rail, lowDevice);
        HostPort high = tested(pair.high(), rail, highDevice);
        if (problem != null) {
            Failure failure = new Failure(low, high, problem);
            failures.add(failure);
            low.failures.add(failure);
            high.failures.add(failure);
        }
    }

    private HostPort tested(int host, String rail, String device) {
        HostPort port = portsByRail
                .computeIfAbsent(rail, _ -> new HashMap<>())
                .computeIfAbsent(host, _ -> new HostPort(host, rail));
        port.tested++;
        port.device = device;
        return port;
    }

    /** Call it once, after the last pair. */
    Conclusion conclude() {
        List<Fault> faults = new ArrayList<>();
        portsByRail.forEach((rail, ports) -> faultOfRail(rail, ports.values()).ifPresent(faults::add));

        // The worst port goes first, so that its failures no longer count against its partners.
        List<HostPort> ports = portsByRail.values().stream()
                .flatMap(each -> each.values().stream())
                .sorted(Comparator.comparingInt((HostPort port) -> -port.failures.size())
                        .thenComparingInt(port -> port.host))
                .toList();
        Map<Integer, Fault> hosts = new LinkedHashMap<>();
        for (HostPort port : ports) {
            faultOfPort(port).ifPresent(fault -> hosts.merge(port.host, fault, FaultLocator::merged));
        }
        hosts.values().stream()
                .sorted(Comparator.comparingLong(fault -> -fault.failed))
                .forEach(faults::add);
        return new Conclusion(
                faults,
                failures.stream()
                        .filter(each -> !each.explained)
                        .map(each -> new IsolatedFailure(
                                new Rounds.Pair(each.low.host, each.high.host),
                                each.low.rail.equals(WHOLE_PAIR) ? null : each.low.rail,
                                each.problem))
                        .toList());
    }

    private static Optional<Fault> faultOfRail(String rail, Collection<HostPort> ports) {
        long tested = ports.stream().mapToLong(port -> port.tested).sum() / 2;
        long failed = ports.stream().mapToLong(port -> port.failures.size()).sum() / 2;
        // A few faulty hosts also fail many pairs, so a whole rail is suspected only when nearly all of its tests fail.
        if (ports.size() < 3
                || failed < 3
                || failed < RAIL_FAILURE_FRACTION * tested
                || (failed < tested && ports.size() < 8)) {
            return Optional.empty();
        }
        ports.forEach(port -> port.failures.forEach(failure -> failure.explained = true));
        String example = ports.stream()
                .flatMap(port -> port.failures.stream())
                .findFirst()
                .orElseThrow()
                .problem;
        return Optional.of(
                new Fault(EVERY_HOST, rail.equals(WHOLE_PAIR) ? List.of() : List.of(rail), failed, tested, example));
    }

    private static Optional<Fault> faultOfPort(HostPort port) {
        List<Failure> own =
                port.failures.stream().filter(failure -> !failure.explained).toList();
        // A single failure could be the fault of either port.
        if (own.size() < 2 || own.size() < PORT_FAILURE_FRACTION * (port.tested - port.explainedByPartner)) {
            return Optional.empty();
        }
        for (Failure failure : own) {
            failure.explained = true;
            (failure.low == port ? failure.high : failure.low).explainedByPartner++;
        }
        List<String> rails = port.rail.equals(WHOLE_PAIR) ? List.of() : List.of(port.rail + " (" + port.device + ")");
        return Optional.of(new Fault(port.host, rails, port.failures.size(), port.tested, own.getFirst().problem));
    }

    private static Fault merged(Fault one, Fault other) {
        return new Fault(
                one.host,
                Stream.concat(one.rails.stream(), other.rails.stream()).sorted().toList(),
                one.failed + other.failed,
                one.tested + other.tested,
                one.example);
    }
}
