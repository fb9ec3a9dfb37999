package io.verbs4j.perf.compare;

import io.verbs4j.perf.result.Finding;

/**
 * A way in which a host differs from its like, or is unfit by its own evidence.
 *
 * @param host its position in the list of hosts
 * @param device empty if the finding is about the whole host
 * @param finding its text does not name the host, so that equal findings of many hosts can be merged
 */
public record Deviation(int host, String device, Finding finding) {
    public boolean isFailure() {
        return finding.status() == Finding.Status.FAIL;
    }
}
