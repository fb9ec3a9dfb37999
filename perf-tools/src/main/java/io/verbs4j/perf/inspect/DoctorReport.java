package io.verbs4j.perf.inspect;

import java.io.PrintStream;

/** Prints what follows the findings of {@code verbs4j doctor}: the settings for NCCL, and the verdict. */
public final class DoctorReport {
    private DoctorReport() {}

    public static void printEnding(Diagnosis diagnosis, PrintStream out) {
        NcclAdvice nccl = diagnosis.nccl();
        if (nccl.hca() != null) {
            out.println("For NCCL:");
            out.println("  export " + NcclAdvice.HCA + "='" + nccl.hca().replace("'", "'\\''") + "'");
            nccl.notes().forEach(note -> out.println("  # " + note));
        }
        out.println(diagnosis.verdict());
    }
}
