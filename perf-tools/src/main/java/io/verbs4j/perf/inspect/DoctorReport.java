package io.verbs4j.perf.inspect;

import java.io.PrintStream;

/** Prints the output of {@code verbs4j doctor} as text: the findings, the settings for NCCL, and the verdict. */
public final class DoctorReport {
    private DoctorReport() {}

    public static void print(Diagnosis diagnosis, PrintStream out) {
        diagnosis.findings().forEach(finding -> out.println(finding.line()));
        NcclSettings nccl = NcclSettings.of(diagnosis.workingPorts());
        if (nccl.hca() != null) {
            out.println("For NCCL:");
            out.println(shellExport(NcclSettings.HCA, nccl.hca()));
        }
        if (nccl.gidIndex() != null) {
            out.println(shellExport(NcclSettings.GID_INDEX, nccl.gidIndex()));
        }
        out.println(verdict(diagnosis));
    }

    private static String shellExport(String name, String value) {
        return "  export " + name + "='" + value.replace("'", "'\\''") + "'";
    }

    private static String verdict(Diagnosis diagnosis) {
        if (!diagnosis.passed()) {
            return "FAIL: cure the first failure above, and run this again.";
        }
        return diagnosis.workingPorts().isEmpty()
                ? "PASS: RDMA works within this side, but no peer can reach it. See the warnings above."
                : "PASS: RDMA works on this side. 'verbs4j verify' tests the way to a peer.";
    }
}
