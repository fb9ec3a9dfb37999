package io.verbs4j.cli;

import io.verbs4j.check.checks.Host;
import io.verbs4j.check.doctor.Doctor;
import io.verbs4j.check.doctor.NcclAdvice;
import io.verbs4j.check.json.DoctorDocument;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.check.model.Section;
import io.verbs4j.results.export.Exports;
import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.RunInfo;
import java.io.PrintStream;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code verbs4j doctor}. */
final class DoctorCommand implements Subcommand.Action {
    @Mixin
    DeviceOptions devices = new DeviceOptions();

    @Mixin
    RailOptions rails = new RailOptions();

    @Mixin
    JudgingOptions judging = new JudgingOptions();

    @Option(names = "--gpu", description = "Fail unless GPUDirect works on every GPU")
    boolean needsGpu;

    @Option(names = "--json", description = "Print JSON")
    boolean json;

    @Mixin
    ExportOptions exports = new ExportOptions();

    @Override
    public NamedFiles files() {
        return new NamedFiles(judging.inputsWith(), exports.outputsWith(), true);
    }

    @Override
    public int run(RunInfo run, PrintStream out, Diagnostics diagnostics) {

        Exports files = exports.open(Subcommand.DOCTOR, run, diagnostics);
        return files.guard(() -> examine(run, files, out).status());
    }

    private CheckRun examine(RunInfo run, Exports files, PrintStream out) {
        Host.Demands demands = new Host.Demands(devices.selection(), needsGpu, rails.count(), judging.design());
        Host host = Host.take(Linux.SYSFS, demands);
        CheckRun result = new Doctor(host, judging.strict).examine(run, finding -> {
            if (!json && !finding.isUnchecked()) {
                out.println(finding.line());
            }
        });
        NcclAdvice nccl = NcclAdvice.of(host);
        if (!json) {
            nccl.print(out);
            Section.UNCHECKED.among(result.findings()).forEach(finding -> out.println(finding.line()));
            out.println(result.verdict());
        }
        result = files.write(result);
        if (json) {
            out.writeBytes(Documents.pretty(DoctorDocument.of(
                    result, new DoctorDocument.NcclVariables(nccl.hca(), nccl.gidIndex()), nccl.notes())));
        }
        return result;
    }
}
