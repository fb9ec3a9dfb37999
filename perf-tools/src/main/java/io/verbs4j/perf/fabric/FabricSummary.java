package io.verbs4j.perf.fabric;

import io.verbs4j.perf.support.Decimals;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Counts a run's pairs as they arrive, and words the verdict. It does not keep the outcomes. */
final class FabricSummary {
    private final List<String> hosts;
    private final long planned;
    private final FaultLocator faultLocator = new FaultLocator();
    private final Map<Integer, String> absent = new TreeMap<>();
    private final DoubleSummaryStatistics writeGbps = new DoubleSummaryStatistics();
    private long passed;
    private long failed;

    FabricSummary(List<String> hosts, long planned) {
        this.hosts = hosts;
        this.planned = planned;
    }

    void add(PairOutcome outcome) {
        faultLocator.add(outcome);
        passed += outcome.status() == PairOutcome.Status.PASSED ? 1 : 0;
        failed += outcome.status() == PairOutcome.Status.FAILED ? 1 : 0;
        outcome.rails().stream()
                .mapToDouble(PairOutcome.OnRail::writeGbps)
                .filter(figure -> figure > 0)
                .forEach(writeGbps);
    }

    /** Notes a rank that never joined, or was lost. The explanation is printed after the rank's name. */
    void noteAbsent(int rank, String explanation) {
        absent.putIfAbsent(rank, explanation);
    }

    String counts() {
        return passed + " passed, " + failed + " failed";
    }

    /** Call it once, after the last round. The run passes if every planned pair ran and passed. */
    FabricVerdict conclude() {
        boolean allPassed = planned > 0 && passed == planned;
        FaultLocator.Conclusion conclusion = faultLocator.conclude();
        return new FabricVerdict(
                allPassed,
                (allPassed ? "PASS: " : "FAIL: ") + totals(),
                absent.entrySet().stream()
                        .map(each ->
                                new FabricVerdict.Absent(each.getKey(), name(each.getKey()) + " " + each.getValue()))
                        .toList(),
                conclusion.faults().stream()
                        .map(fault -> new FabricVerdict.Suspect(
                                fault.host(), fault.rails(), describe(fault), fault.example()))
                        .toList(),
                conclusion.isolated().size(),
                conclusion.isolated().stream()
                        .limit(FabricVerdict.MOST_LISTED)
                        .map(this::describe)
                        .toList());
    }

    private String totals() {
        String pairs = "of " + planned + " pairs among " + hosts.size() + " hosts, " + counts() + ", "
                + (planned - passed - failed) + " did not run.";
        if (writeGbps.getCount() == 0) {
            return pairs;
        }
        return pairs + " Writes: " + Decimals.plain(writeGbps.getMin()) + " to " + Decimals.plain(writeGbps.getMax())
                + " Gb/s.";
    }

    private String name(int rank) {
        return "rank " + rank + " (" + hosts.get(rank) + ")";
    }

    private String describe(FaultLocator.Fault fault) {
        String where = fault.rails().size() > 2
                ? " on " + fault.rails().size() + " rails"
                : fault.rails().isEmpty() ? "" : " on " + String.join(" and ", fault.rails());
        return (fault.host() == FaultLocator.EVERY_HOST ? "every host" : name(fault.host())) + where + ": "
                + fault.failed() + " of " + fault.tested() + " tests failed";
    }

    private String describe(FaultLocator.IsolatedFailure failure) {
        return name(failure.pair().low()) + " with " + name(failure.pair().high())
                + (failure.rail() == null ? "" : " on " + failure.rail()) + ": " + failure.problem();
    }
}
