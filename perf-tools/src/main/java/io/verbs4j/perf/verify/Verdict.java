package io.verbs4j.perf.verify;

import io.verbs4j.perf.inspect.Finding;
import java.util.List;

/** What a pair showed: findings about the two as a whole, and each rail's result. */
public record Verdict(List<Finding> findings, List<RailResult> rails) {
    public boolean passed() {
        return !rails.isEmpty()
                && !Finding.anyFailed(findings)
                && rails.stream().allMatch(RailResult::passed);
    }

    public String summary() {
        if (passed()) {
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
