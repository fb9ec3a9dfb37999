package io.verbs4j.perf.inspect;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Documents;
import io.verbs4j.perf.support.RunInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The output of {@code verbs4j doctor --json}. The components are its keys, in order, and scripts depend on them.
 *
 * @param verdict the last line of the text output
 */
public record DoctorDocument(
        String kind,
        int formatVersion,
        boolean passed,
        List<Finding> findings,
        NcclVariables nccl,
        List<String> ncclNotes,
        String verdict,
        Inventory inventory,
        RunInfo run) {
    /** Only NCCL before 2.21 should be given the GID index. */
    public record NcclVariables(
            @JsonProperty(NcclAdvice.HCA) @Nullable String hca,
            @JsonProperty(NcclAdvice.GID_INDEX) @Nullable String gidIndex) {}

    public static DoctorDocument of(Diagnosis diagnosis, RunInfo run) {
        NcclAdvice nccl = diagnosis.nccl();
        return new DoctorDocument(
                "doctor",
                Documents.VERSION,
                diagnosis.passed(),
                diagnosis.findings(),
                new NcclVariables(nccl.hca(), nccl.gidIndex()),
                nccl.notes(),
                diagnosis.verdict(),
                diagnosis.inventory(),
                run);
    }
}
