package io.verbs4j.perf.cli;

import io.verbs4j.perf.export.Exports;
import io.verbs4j.perf.host.Linux;
import io.verbs4j.perf.inspect.Diagnosis;
import io.verbs4j.perf.inspect.Doctor;
import io.verbs4j.perf.inspect.DoctorDocument;
import io.verbs4j.perf.inspect.DoctorReport;
import io.verbs4j.perf.inspect.ExpectedHost;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.Documents;
import io.verbs4j.perf.support.RunInfo;
import java.io.PrintStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code verbs4j doctor}. */
final class DoctorCommand implements Subcommand.Action {
    @Mixin
    DeviceOptions devices = new DeviceOptions();

    @Mixin
    RailOptions rails = new RailOptions();

    @Option(
            names = "--expect",
            paramLabel = "FILE",
            description = "Compare with what 'verbs4j devices --json' printed on a good host")
    @Nullable
    Path expected;

    @Option(names = "--strict", description = "Fail on warnings too")
    boolean strict;

    @Option(names = "--gpu", description = "Fail if GPUDirect cannot be checked")
    boolean needsGpu;

    @Option(names = "--json", description = "Print JSON")
    boolean json;

    @Mixin
    ExportOptions exports = new ExportOptions();

    @Override
    public int run(RunInfo run, PrintStream out, Diagnostics diagnostics) {
        exports.requireDistinctFrom(expected);
        Exports files = exports.open(Subcommand.DOCTOR, run, diagnostics);
        return files.guard(() -> files.write(examine(run, out).summary()));
    }

    private Diagnosis examine(RunInfo run, PrintStream out) {
        Doctor doctor = new Doctor(
                Linux.SYSFS,
                devices.selection(),
                needsGpu,
                rails.count(),
                expected == null ? null : ExpectedHost.read(expected),
                strict);
        Diagnosis diagnosis = doctor.examine(json ? finding -> {} : finding -> out.println(finding.line()));
        if (json) {
            out.writeBytes(Documents.pretty(DoctorDocument.of(diagnosis, run)));
        } else {
            DoctorReport.printEnding(diagnosis, out);
        }
        return diagnosis;
    }
}
