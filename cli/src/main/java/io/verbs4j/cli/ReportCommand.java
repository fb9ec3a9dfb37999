package io.verbs4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.results.compare.Comparison;
import io.verbs4j.results.compare.Tolerance;
import io.verbs4j.results.page.HtmlPage;
import io.verbs4j.results.stored.StoredResult;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.OutputFile;
import io.verbs4j.tools.support.RunInfo;
import io.verbs4j.tools.support.ToolException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code verbs4j report}. */
final class ReportCommand implements Subcommand.Action {
    @Parameters(
            arity = "1..*",
            paramLabel = "FILE",
            description = "Results of verbs4j or perftest; - is standard input")
    List<Path> inputs = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The page (default: report.html)")
    Path output = Path.of("report.html");

    @Option(names = "--baseline", paramLabel = "FILE", description = "Mark what changed since this earlier result")
    @Nullable
    Path baseline;

    @Mixin
    ToleranceOptions tolerances = new ToleranceOptions();

    @Override
    public int run(RunInfo run, PrintStream out, Diagnostics diagnostics) {
        Tolerance tolerance = tolerances.tolerance();
        OutputFile page = new OutputFile(output);
        Stream.concat(inputs.stream(), Stream.ofNullable(baseline))
                .filter(page::isSameAs)
                .findFirst()
                .ifPresent(input -> {
                    throw new ToolException("The page would replace its input " + input + ". Give -o another file.");
                });
        StoredResult older = baseline == null ? null : StoredResult.read(baseline, labelOf(baseline));
        List<StoredResult> results = inputs.stream()
                .map(input -> StoredResult.read(input, labelOf(input)))
                .toList();
        // If no input is of the baseline's kind, comparing them says so.
        boolean anyAlike = older != null && results.stream().anyMatch(result -> Comparison.areOfOneKind(older, result));
        List<HtmlPage.Input> drawn = results.stream()
                .map(result -> new HtmlPage.Input(
                        result,
                        older != null && (!anyAlike || Comparison.areOfOneKind(older, result))
                                ? new Comparison(older, result, tolerance)
                                : null,
                        loadOptionsOf(result)))
                .toList();
        page.replace(HtmlPage.of(drawn).getBytes(UTF_8));
        diagnostics.note("Wrote " + output + ".");
        return 0;
    }

    /** A page is passed on, so it shows no directory. Files of the same name are numbered. */
    private String labelOf(Path file) {
        List<Path> namesakes = Stream.concat(Stream.ofNullable(baseline), inputs.stream())
                .filter(other -> Objects.equals(other.getFileName(), file.getFileName()))
                .distinct()
                .toList();
        return file.getFileName() + (namesakes.size() == 1 ? "" : " (" + (namesakes.indexOf(file) + 1) + ")");
    }

    /** Returns the options with which {@code ib_write_bw} sends the packets that a run of verify or fabric did. */
    private static Map<String, String> loadOptionsOf(StoredResult result) {
        Map<String, String> options = new LinkedHashMap<>();
        Subcommand command = Subcommand.named(result.kind());
        RunInfo run = result.run();
        if (command == null || run == null) {
            return options;
        }
        try {
            CommandLine.ParseResult given = new CommandLine(command.spec())
                    .setUnmatchedArgumentsAllowed(true)
                    .parseArgs(run.options().toArray(new String[0]));
            for (String name :
                    List.of("-q", "-s", "-m", "-x", "--sl", "--tclass", "--pkey_index", "--use_cuda", "--use_rocm")) {
                if (given.hasMatchedOption(name)) {
                    options.put(
                            name,
                            given.matchedOption(name).originalStringValues().getLast());
                }
            }
        } catch (CommandLine.ParameterException ofAnotherRelease) {
            // The page shows the options as they were given, so the reader can add them.
        }
        return options;
    }
}
