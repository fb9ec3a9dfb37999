package io.verbs4j.perf.verify;

import io.verbs4j.perf.host.PortCounters;
import java.io.PrintStream;
import java.util.Map;

/** Prints the verdict of {@code verify} for people. */
public record VerifyText(Verdict verdict, PrintStream out) {
    public void print() {
        verdict.rails().forEach(this::printRail);
        verdict.findings().forEach(finding -> out.println(finding.line()));
        out.println(verdict.lastLine());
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
}
