package io.verbs4j.perf.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.perf.page.HtmlPage;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.OutputFile;
import io.verbs4j.perf.support.RunInfo;
import io.verbs4j.perf.support.ToolException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code verbs4j report}. */
final class ReportCommand implements Subcommand.Action {
    @Parameters(
            arity = "1..*",
            paramLabel = "JSON",
            description = "Files written by --out_json, of verbs4j or perftest, or by fabric --json")
    List<Path> inputs = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The page (default: report.html)")
    Path output = Path.of("report.html");

    @Override
    public int run(RunInfo run, PrintStream out, Diagnostics diagnostics) {
        OutputFile page = new OutputFile(output);
        for (Path input : inputs) {
            if (page.isSameAs(input)) {
                throw new ToolException("The page would replace its input " + input + ". Give -o another file.");
            }
        }
        page.replace(HtmlPage.of(inputs).getBytes(UTF_8));
        diagnostics.note("Wrote " + output + ".");
        return 0;
    }
}
