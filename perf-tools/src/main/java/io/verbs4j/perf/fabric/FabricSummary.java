package io.verbs4j.perf.fabric;

import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.support.Decimals;
import io.verbs4j.perf.support.Json;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Adds up a run's pairs, and says what they come to in a screenful. */
public final class FabricSummary {
    private static final int MOST_LISTED = 5;
    private static final int LINE = 200;

    private final List<String> hosts;
    private final long planned;
    private final FaultLocator blame = new FaultLocator();
    private final Map<Integer, String> absent = new TreeMap<>();
    private final DoubleSummaryStatistics gigabits = new DoubleSummaryStatistics();
    private long passed;
    private long failed;

    public FabricSummary(List<String> hosts, long planned) {
        this.hosts = hosts;
        this.planned = planned;
    }

    public void add(PairOutcome outcome) {
        blame.add(outcome);
        passed += outcome.passed() ? 1 : 0;
        failed += outcome.ran() && !outcome.passed() ? 1 : 0;
        outcome.rails().stream()
                .mapToDouble(rail -> rail.figures().getFirst())
                .filter(figure -> figure > 0)
                .forEach(gigabits);
    }

    /** Notes a rank that never came, or was lost. */
    public void noteAbsent(int rank, String how) {
        absent.putIfAbsent(rank, how);
    }

    public boolean allPassed() {
        return planned > 0 && passed == planned;
    }

    public String counts() {
        return passed + " passed, " + failed + " failed";
    }

    /** Everything that is blamed, a line each, with the number of strays last. Call it once. */
    public Summary summarise() {
        FaultLocator.Conclusion conclusion = blame.conclude();
        return new Summary(
                (allPassed() ? "PASS: " : "FAIL: ") + "of " + planned + " pairs among " + hosts.size() + " hosts, "
                        + counts() + ", " + (planned - passed - failed) + " did not run."
                        + (gigabits.getCount() == 0
                                ? ""
                                : " Writes: " + Decimals.plain(gigabits.getMin()) + " to "
                                        + Decimals.plain(gigabits.getMax()) + " Gb/s."),
                absent.entrySet().stream()
                        .map(each ->
                                Json.object("rank", each.getKey(), "text", name(each.getKey()) + " " + each.getValue()))
                        .toList(),
                conclusion.suspects().stream()
                        .map(suspect -> Json.object(
                                "rank",
                                suspect.host(),
                                "rails",
                                suspect.rails(),
                                "text",
                                describe(suspect),
                                "example",
                                suspect.example()))
                        .toList(),
                conclusion.strays().size(),
                conclusion.strays().stream()
                        .limit(MOST_LISTED)
                        .map(this::describe)
                        .toList());
    }

    private String name(int rank) {
        return "rank " + rank + " (" + hosts.get(rank) + ")";
    }

    private String describe(FaultLocator.Suspect suspect) {
        String where = suspect.rails().size() > 2
                ? " on " + suspect.rails().size() + " rails"
                : suspect.rails().isEmpty() ? "" : " on " + String.join(" and ", suspect.rails());
        return (suspect.host() < 0 ? "every host" : name(suspect.host())) + where + ": " + suspect.failed() + " of "
                + suspect.tested() + " tests failed";
    }

    private String describe(FaultLocator.Stray stray) {
        return name(stray.pair().low()) + " with " + name(stray.pair().high())
                + (stray.rail().isEmpty() ? "" : " on " + stray.rail()) + ": " + stray.problem();
    }

    /** The absent ranks and the suspects are as they go into JSON. */
    public record Summary(
            String verdict,
            List<Map<String, Object>> absent,
            List<Map<String, Object>> suspects,
            int strayCount,
            List<String> strays) {
        public List<String> lines() {
            List<String> lines = new ArrayList<>();
            list(
                    "Absent: ",
                    absent.stream()
                            .map(each -> String.valueOf(each.get("text")))
                            .toList(),
                    absent.size(),
                    lines);
            list(
                    "Suspect: ",
                    suspects.stream()
                            .map(each -> each.get("text") + ", such as " + each.get("example"))
                            .toList(),
                    suspects.size(),
                    lines);
            list("Alone: ", strays, strayCount, lines);
            lines.add(verdict);
            return lines;
        }

        private static void list(String label, List<String> items, int count, List<String> lines) {
            items.stream().limit(MOST_LISTED).forEach(item -> lines.add(MessageReader.cut(label + item, LINE)));
            if (count > MOST_LISTED) {
                lines.add(label + (count - MOST_LISTED) + " more, which --json has.");
            }
        }
    }
}
