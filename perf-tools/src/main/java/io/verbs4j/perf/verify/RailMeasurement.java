package io.verbs4j.perf.verify;

import java.util.List;
import java.util.Map;

/**
 * What both sides saw on one rail, before any judgement.
 *
 * @param checks in the order in which they ran, up to the first that failed on either side
 * @param ourCounters the growth of each error counter that grew on this side's port
 */
record RailMeasurement(
        Rail.Shared rail, List<CheckRun> checks, Map<String, Long> ourCounters, Map<String, Long> theirCounters) {
    /** One check, as each side saw it. */
    record CheckRun(Check check, CheckOutcome ours, CheckOutcome theirs) {
        boolean failed() {
            return ours instanceof CheckOutcome.Failed || theirs instanceof CheckOutcome.Failed;
        }
    }
}
