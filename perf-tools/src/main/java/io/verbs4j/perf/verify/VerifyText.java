package io.verbs4j.perf.verify;

import io.verbs4j.perf.host.PortCounters;
import io.verbs4j.perf.result.Finding;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Prints the verdict of {@code verify} for people. */
public record VerifyText(Verdict verdict, PrintStream out) {
    public void print() {
        verdict.rails().forEach(this::printRail);
        verdict.findings().forEach(finding -> out.println(finding.line()));
        out.println(summary());
    }

    private void printRail(RailJudgement rail) {
        Side side = verdict.side();
        out.println(rail.name() + ": " + describe(rail, side) + " here, " + describe(rail, side.other()) + " there");
        rail.findings().forEach(finding -> out.println("  " + finding.line()));
        printCounters("here", rail.measured().ends().at(side).counters());
        printCounters("there", rail.measured().ends().at(side.other()).counters());
    }

    private static String describe(RailJudgement rail, Side side) {
        int gpu = rail.measured().ends().at(side).gpu();
        return rail.ports().at(side).name() + (gpu < 0 ? "" : " with GPU " + gpu);
    }

    private void printCounters(String side, Map<String, Long> moved) {
        if (!moved.isEmpty()) {
            out.println("  Counters that moved " + side + ": " + PortCounters.describe(moved, _ -> true, "+"));
        }
    }

    private String summary() {
        List<RailJudgement> rails = verdict.rails();
        if (verdict.passed()) {
            long working = rails.stream()
                    .filter(rail -> rail.outcome() == RailJudgement.Outcome.PASSED)
                    .count();
            long warnings = Stream.concat(
                            verdict.findings().stream(), rails.stream().flatMap(rail -> rail.findings().stream()))
                    .filter(finding -> finding.status() == Finding.Status.WARN)
                    .count();
            return "PASS: "
                    + (working < rails.size()
                            ? working + " of " + rails.size() + " rails work."
                            : working == 1 ? "the one rail works." : "all " + working + " rails work.")
                    + (warnings == 0
                            ? ""
                            : " See the " + (warnings == 1 ? "warning" : warnings + " warnings") + " above.");
        }
        List<String> bad = rails.stream()
                .filter(rail -> !rail.passed() && rail.outcome() != RailJudgement.Outcome.NOT_JUDGED)
                .map(rail ->
                        rail.name() + " (" + rail.ports().at(verdict.side()).name() + ")")
                .toList();
        return bad.isEmpty()
                ? "FAIL: " + (rails.isEmpty() ? "nothing was tested." : "see the failure above.")
                : "FAIL: " + bad.size() + " of " + rails.size() + " rails: " + String.join(", ", bad) + ".";
    }
}
