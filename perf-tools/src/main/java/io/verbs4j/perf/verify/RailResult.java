package io.verbs4j.perf.verify;

import io.verbs4j.perf.result.Finding;
import java.util.List;
import java.util.Map;

/**
 * The judgement of one rail.
 *
 * @param ourCounters the growth of each error counter that grew on this side's port
 */
public record RailResult(
        Rail.Shared rail,
        List<Finding> findings,
        Figures figures,
        Map<String, Long> ourCounters,
        Map<String, Long> theirCounters) {
    public boolean passed() {
        return !Finding.anyFailed(findings);
    }
}
