package io.verbs4j.bench.versus;

import java.util.List;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options that say which rows of a comparison run, and how often. */
final class RowOptions {
    @Option(
            names = "--pairs",
            paramLabel = "N",
            description = "Pairs of runs for each ratio (default: ${DEFAULT-VALUE})")
    int pairs = 5;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Print this help")
    boolean help;

    @Parameters(paramLabel = "TEXT", description = "Runs only the rows whose names contain one of these")
    List<String> chosen = List.of();

    boolean includes(String subject) {
        return chosen.isEmpty() || chosen.stream().anyMatch(subject::contains);
    }
}
