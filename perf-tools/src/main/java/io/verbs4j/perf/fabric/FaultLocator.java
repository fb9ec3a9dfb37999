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

/**
 * Finds what the bad pairs have in common: a whole rail, a host, or one host's end of a rail. It keeps counts for each
 * end, and one entry for each failure.
 */
public final class FaultLocator {
    /** Stands for a pair's failures that are on no rail, such as not reaching each other. */
    private static final String WHOLE_PAIR = "";

    private static final double SHARE_FOR_A_RAIL = 0.8;
    private static final double SHARE_FOR_AN_END = 0.5;

    /**
     * What many failures have in common.
     *
     * @param host a rank, or -1 for every host
     * @param rails empty if the fault is not on a rail
     */
    public record Suspect(int host, List<String> rails, long failed, long tested, String example) {}

    /** A failure that nothing else explains. */
    public record Stray(Rounds.Pair pair, String rail, String problem) {}

    /** The suspects, worst first, and what is left. */
    public record Conclusion(List<Suspect> suspects, List<Stray> strays) {}

    /** One host on one rail. */
    private static final class End {
        final int host;
        final String rail;
        final List<Failure> failures = new ArrayList<>(0);
        String device = "";
        int tested;
        /** How many of its tests are accounted for by the other end. */
        int excused;

        End(int host, String rail) {
            this.host = host;
            this.rail = rail;
        }
    }

    private static final class Failure {
        final End low;
        final End high;
        final String problem;
        boolean explained;

        Failure(End low, End high, String problem) {
            this.low = low;
            this.high = high;
            this.problem = problem;
        }
    }

    private final Map<String, Map<Integer, End>> endsByRail = new LinkedHashMap<>();
    private final List<Failure> failures = new ArrayList<>();

    public void add(PairOutcome outcome) {
        if (outcome.ran()) {
            note(outcome.pair(), WHOLE_PAIR, "", "", outcome.problem());
            outcome.rails()
                    .forEach(rail ->
                            note(outcome.pair(), rail.rail(), rail.lowDevice(), rail.highDevice(), rail.problem()));
        }
    }

    private void note(Rounds.Pair pair, String rail, String lowDevice, String highDevice, String problem) {
        End low = tested(pair.low(), rail, lowDevice);
        End high = tested(pair.high(), rail, highDevice);
        if (!problem.isEmpty()) {
            Failure failure = new Failure(low, high, problem);
            failures.add(failure);
            low.failures.add(failure);
            high.failures.add(failure);
        }
    }

    private End tested(int host, String rail, String device) {
        End end =
                endsByRail.computeIfAbsent(rail, _ -> new HashMap<>()).computeIfAbsent(host, _ -> new End(host, rail));
        end.tested++;
        end.device = device;
        return end;
    }

    /** Call it once, after the last pair. */
    public Conclusion conclude() {
        List<Suspect> suspects = new ArrayList<>();
        endsByRail.forEach((rail, ends) -> blameRail(rail, ends.values()).ifPresent(suspects::add));

        // The worst end first: its partners are excused before they are judged.
        List<End> ends = endsByRail.values().stream()
                .flatMap(each -> each.values().stream())
                .sorted(Comparator.comparingInt((End end) -> -end.failures.size())
                        .thenComparingInt(end -> end.host))
                .toList();
        Map<Integer, Suspect> hosts = new LinkedHashMap<>();
        for (End end : ends) {
            blameEnd(end).ifPresent(suspect -> hosts.merge(end.host, suspect, FaultLocator::joined));
        }
        hosts.values().stream()
                .sorted(Comparator.comparingLong(suspect -> -suspect.failed))
                .forEach(suspects::add);
        return new Conclusion(
                suspects,
                failures.stream()
                        .filter(each -> !each.explained)
                        .map(each ->
                                new Stray(new Rounds.Pair(each.low.host, each.high.host), each.low.rail, each.problem))
                        .toList());
    }

    private static Optional<Suspect> blameRail(String rail, Collection<End> ends) {
        long tested = ends.stream().mapToLong(end -> end.tested).sum() / 2;
        long failed = ends.stream().mapToLong(end -> end.failures.size()).sum() / 2;
        // If some host passes a pair and others fail all of theirs, those may be the cause; so the share is high.
        if (ends.size() < 3
                || failed < 3
                || failed < SHARE_FOR_A_RAIL * tested
                || (failed < tested && ends.size() < 8)) {
            return Optional.empty();
        }
        ends.forEach(end -> end.failures.forEach(failure -> failure.explained = true));
        String example =
                ends.stream().flatMap(end -> end.failures.stream()).findFirst().orElseThrow().problem;
        return Optional.of(
                new Suspect(-1, rail.equals(WHOLE_PAIR) ? List.of() : List.of(rail), failed, tested, example));
    }

    private static Optional<Suspect> blameEnd(End end) {
        List<Failure> own =
                end.failures.stream().filter(failure -> !failure.explained).toList();
        // One failure fits either of its ends.
        if (own.size() < 2 || own.size() < SHARE_FOR_AN_END * (end.tested - end.excused)) {
            return Optional.empty();
        }
        for (Failure failure : own) {
            failure.explained = true;
            (failure.low == end ? failure.high : failure.low).excused++;
        }
        List<String> rails = end.rail.equals(WHOLE_PAIR) ? List.of() : List.of(end.rail + " (" + end.device + ")");
        return Optional.of(new Suspect(end.host, rails, end.failures.size(), end.tested, own.getFirst().problem));
    }

    private static Suspect joined(Suspect one, Suspect other) {
        return new Suspect(
                one.host,
                Stream.concat(one.rails.stream(), other.rails.stream()).sorted().toList(),
                one.failed + other.failed,
                one.tested + other.tested,
                one.example);
    }
}
