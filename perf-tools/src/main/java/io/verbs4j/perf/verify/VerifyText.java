package io.verbs4j.perf.verify;

import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Prints the results of {@code verify} for people. */
public record VerifyText(PrintStream out) {
    public void printRail(RailResult result) {
        Rail.Shared rail = result.rail();
        out.println(rail.name() + ": " + rail.ours().portName() + " here, "
                + rail.theirs().portName() + " there");
        result.findings().forEach(finding -> out.println("  " + finding.line()));
        printCounters("here", result.ourCounters());
        printCounters("there", result.theirCounters());
    }

    private void printCounters(String side, Map<String, Long> moved) {
        if (!moved.isEmpty()) {
            out.println("  Counters that moved " + side + ": "
                    + moved.entrySet().stream()
                            .map(each -> each.getKey() + " +" + each.getValue())
                            .collect(Collectors.joining(", ")));
        }
    }

    /** Prints what follows the last rail. */
    public void printVerdict(Verdict verdict) {
        verdict.findings().forEach(finding -> out.println(finding.line()));
        out.println(summary(verdict));
    }

    private static String summary(Verdict verdict) {
        List<RailResult> rails = verdict.rails();
        if (verdict.passed()) {
            return "PASS: " + (rails.size() == 1 ? "the one rail works." : "all " + rails.size() + " rails work.");
        }
        List<String> bad = rails.stream()
                .filter(rail -> !rail.passed())
                .map(rail -> rail.rail().name() + " (" + rail.rail().ours().portName() + ")")
                .toList();
        return bad.isEmpty()
                ? "FAIL: " + (rails.isEmpty() ? "nothing was tested." : "see the failure above.")
                : "FAIL: " + bad.size() + " of " + rails.size() + " rails: " + String.join(", ", bad) + ".";
    }
}
