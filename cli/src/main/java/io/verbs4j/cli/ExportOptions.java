package io.verbs4j.cli;

import io.verbs4j.results.export.Exports;
import io.verbs4j.results.export.HostReasons;
import io.verbs4j.results.export.JunitXml;
import io.verbs4j.results.export.PrometheusText;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.RunInfo;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options with which a checking command also writes its result for other programs. */
final class ExportOptions {
    @Option(names = "--prometheus", paramLabel = "FILE", description = "Write the result as Prometheus metrics")
    @Nullable
    Path prometheus;

    @Option(names = "--junit", paramLabel = "FILE", description = "Write the result as JUnit XML")
    @Nullable
    Path junit;

    @Option(
            names = "--reasons",
            paramLabel = "FILE",
            description = "Write each host at fault with its state, the reason and the details, with tabs between them")
    @Nullable
    Path reasons;

    Exports open(Subcommand command, RunInfo run, Diagnostics diagnostics) {
        Exports exports = new Exports(command.command(), run, diagnostics);
        exports.add(prometheus, PrometheusText::of);
        exports.add(junit, JunitXml::of);
        exports.add(reasons, HostReasons::of);
        return exports;
    }

    /** Returns its own files with the command's further ones. */
    List<@Nullable Path> outputsWith(@Nullable Path... others) {
        return Stream.concat(Stream.of(prometheus, junit, reasons), Stream.of(others))
                .toList();
    }
}
