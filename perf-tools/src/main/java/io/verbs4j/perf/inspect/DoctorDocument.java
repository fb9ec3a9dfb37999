package io.verbs4j.perf.inspect;

import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Documents;
import java.util.List;

/** The output of {@code verbs4j doctor --json}. The components are its keys, in order, and scripts depend on them. */
public record DoctorDocument(
        String kind, int formatVersion, boolean passed, List<Finding> findings, NcclSettings nccl) {
    public static DoctorDocument of(Diagnosis diagnosis) {
        return new DoctorDocument(
                "doctor",
                Documents.VERSION,
                diagnosis.passed(),
                diagnosis.findings(),
                NcclSettings.of(diagnosis.workingPorts()));
    }
}
