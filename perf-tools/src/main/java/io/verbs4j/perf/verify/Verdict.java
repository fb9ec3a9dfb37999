package io.verbs4j.perf.verify;

import io.verbs4j.perf.result.Finding;
import java.util.List;

/** The judgement of a pair of hosts: the findings about the pair as a whole, and each rail's result. */
public record Verdict(List<Finding> findings, List<RailResult> rails) {
    /** The verdict of a test that could not begin, for example because the peer was not reached. */
    public static Verdict notStarted(RuntimeException cause) {
        return new Verdict(List.of(Finding.fail("start", String.valueOf(cause.getMessage()))), List.of());
    }

    public boolean passed() {
        return !rails.isEmpty()
                && !Finding.anyFailed(findings)
                && rails.stream().allMatch(RailResult::passed);
    }
}
