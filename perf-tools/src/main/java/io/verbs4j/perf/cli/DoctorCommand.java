package io.verbs4j.perf.cli;

import io.verbs4j.perf.inspect.Doctor;
import io.verbs4j.perf.inspect.Finding;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.Json;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;
import picocli.CommandLine.Option;

/** {@code verbs4j doctor}. */
final class DoctorCommand implements Subcommand.Action {
    @Option(names = "--gpu", description = "Fail, not warn, if GPUDirect cannot be checked")
    boolean needsGpu;

    @Option(names = "--json", description = "Print JSON")
    boolean json;

    @Override
    public int run(PrintStream out, Diagnostics diagnostics) {
        Doctor doctor = new Doctor(Path.of("/sys"), needsGpu);
        boolean passed = !Finding.anyFailed(doctor.findings());
        Map<String, String> nccl = doctor.ncclSettings();
        if (json) {
            out.writeBytes(Json.write(Json.document(
                    "doctor",
                    "passed",
                    passed,
                    "findings",
                    doctor.findings().stream().map(Finding::json).toList(),
                    "nccl",
                    nccl)));
        } else {
            doctor.findings().forEach(finding -> out.println(finding.line()));
            if (!nccl.isEmpty()) {
                out.println("For NCCL:");
                nccl.forEach(
                        (name, value) -> out.println("  export " + name + "='" + value.replace("'", "'\\''") + "'"));
            }
            out.println(verdict(passed, !nccl.isEmpty()));
        }
        return passed ? 0 : 1;
    }

    private static String verdict(boolean passed, boolean reachable) {
        if (!passed) {
            return "FAIL: cure the first failure above, and run this again.";
        }
        return reachable
                ? "PASS: RDMA works on this side. 'verbs4j verify' tests the way to a peer."
                : "PASS: RDMA works within this side, but no peer can reach it. See the warnings above.";
    }
}
