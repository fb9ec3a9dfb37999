package io.verbs4j.perf.cli;

import io.verbs4j.perf.host.Linux;
import io.verbs4j.perf.inspect.Diagnosis;
import io.verbs4j.perf.inspect.Doctor;
import io.verbs4j.perf.inspect.DoctorDocument;
import io.verbs4j.perf.inspect.DoctorReport;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.Documents;
import java.io.PrintStream;
import picocli.CommandLine.Option;

/** {@code verbs4j doctor}. */
final class DoctorCommand implements Subcommand.Action {
    @Option(names = "--gpu", description = "Fail, not warn, if GPUDirect cannot be checked")
    boolean needsGpu;

    @Option(names = "--json", description = "Print JSON")
    boolean json;

    @Override
    public int run(PrintStream out, Diagnostics diagnostics) {
        Diagnosis diagnosis = Doctor.examine(Linux.SYSFS, needsGpu);
        if (json) {
            out.writeBytes(Documents.pretty(DoctorDocument.of(diagnosis)));
        } else {
            DoctorReport.print(diagnosis, out);
        }
        return diagnosis.passed() ? 0 : 1;
    }
}
