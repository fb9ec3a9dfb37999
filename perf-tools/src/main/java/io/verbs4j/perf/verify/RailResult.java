package io.verbs4j.perf.verify;

import io.verbs4j.perf.inspect.Finding;
import io.verbs4j.perf.support.Decimals;
import io.verbs4j.perf.support.Json;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What one rail showed. A check that failed or was not reached has no figure. */
public record RailResult(
        Rail.Shared rail,
        List<Finding> findings,
        Map<Check, Double> figures,
        Map<String, Long> ourCounters,
        Map<String, Long> theirCounters) {
    public boolean passed() {
        return !Finding.anyFailed(findings);
    }

    /** The first failure; empty if there is none. */
    public String problem() {
        return findings.stream()
                .filter(each -> each.status() == Finding.Status.FAIL)
                .map(each -> each.check() + ": " + each.detail())
                .findFirst()
                .orElse("");
    }

    public void print(PrintStream out) {
        out.println(rail.name() + ": " + rail.ours().portName() + " here, "
                + rail.theirs().portName() + " there");
        findings.forEach(finding -> out.println("  " + finding.line()));
        printCounters("here", ourCounters, out);
        printCounters("there", theirCounters, out);
    }

    private static void printCounters(String side, Map<String, Long> moved, PrintStream out) {
        if (!moved.isEmpty()) {
            out.println("  Counters that moved " + side + ": "
                    + moved.entrySet().stream()
                            .map(each -> each.getKey() + " +" + each.getValue())
                            .collect(Collectors.joining(", ")));
        }
    }

    public Map<String, Object> json() {
        Map<String, Object> json = Json.object(
                "rail",
                rail.name(),
                "passed",
                passed(),
                "local",
                Json.object("device", rail.ours().device(), "port", rail.ours().port(), "counters", ourCounters),
                "remote",
                Json.object(
                        "device", rail.theirs().device(), "port", rail.theirs().port(), "counters", theirCounters));
        figures.forEach((check, figure) -> json.put(check.key(), Decimals.rounded(figure, 6)));
        json.put("findings", findings.stream().map(Finding::json).toList());
        return json;
    }
}
