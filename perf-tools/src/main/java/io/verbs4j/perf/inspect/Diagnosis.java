package io.verbs4j.perf.inspect;

import io.verbs4j.perf.export.CheckSummary;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.support.Phrases;
import java.util.List;
import java.util.Map;

/**
 * What {@link Doctor} found.
 *
 * @param strict whether a warning fails the host
 */
public record Diagnosis(Inventory inventory, List<Finding> findings, NcclAdvice nccl, boolean strict) {
    public boolean passed() {
        return faults().isEmpty();
    }

    public CheckSummary summary() {
        return new CheckSummary(
                passed() ? ExitStatus.PASSED : ExitStatus.FAILED,
                verdict(),
                findings.stream()
                        .map(finding -> strict && finding.status() == Finding.Status.WARN
                                ? Finding.fail(finding.check(), finding.detail())
                                : finding)
                        .map(finding -> new CheckSummary.Check(inventory.host(), "", finding))
                        .toList(),
                Map.of(inventory.host(), inventory),
                List.of(),
                List.of());
    }

    private List<Finding> faults() {
        Finding.Status worst = strict && !Finding.anyFailed(findings) ? Finding.Status.WARN : Finding.Status.FAIL;
        return findings.stream().filter(finding -> finding.status() == worst).toList();
    }

    /** Returns one line that can serve as the reason for draining a node. The findings have the cures. */
    public String verdict() {
        List<Finding> faults = faults();
        if (faults.isEmpty()) {
            long warnings = findings.stream()
                    .filter(finding -> finding.status() == Finding.Status.WARN)
                    .count();
            return "PASS: RDMA works on this side"
                    + (warnings == 0 ? "" : ", with " + Phrases.count(warnings, "warning"))
                    + ". 'verbs4j verify' tests the way to a peer.";
        }
        String firstSentence = faults.getFirst().detail().replaceFirst("(?s)\\.(\\s.*)?$", "");
        return "FAIL: " + firstSentence + (faults.size() == 1 ? "." : " (and " + (faults.size() - 1) + " more).");
    }
}
