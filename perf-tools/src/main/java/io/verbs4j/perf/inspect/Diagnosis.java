package io.verbs4j.perf.inspect;

import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.result.Finding;
import java.util.List;

/**
 * What {@link Doctor} found.
 *
 * @param workingPorts the ports that passed the loopback transfer and that a peer can address
 */
public record Diagnosis(List<Finding> findings, List<PortView> workingPorts) {
    public boolean passed() {
        return !Finding.anyFailed(findings);
    }
}
