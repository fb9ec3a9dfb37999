package io.verbs4j.cli;

import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.results.stored.CheckResult;
import io.verbs4j.results.stored.StoredResult;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options with which {@code doctor}, {@code verify} and {@code fabric} are told what a good host is. */
final class JudgingOptions {
    @Option(
            names = "--expect",
            paramLabel = "FILE",
            description =
                    "A good host's 'verbs4j devices --json', or a good run's JSON; repeat it for each kind of host")
    List<Path> expected = new ArrayList<>();

    @Option(names = "--strict", description = "Fail on warnings too")
    boolean strict;

    List<@Nullable Path> inputsWith(@Nullable Path... others) {
        return Stream.concat(expected.stream(), Stream.of(others)).toList();
    }

    Design design() {
        Map<String, CheckRun> files = new LinkedHashMap<>();
        for (Path file : expected) {
            if (!(StoredResult.readExpected(file) instanceof CheckResult result)) {
                throw Design.refusal(file.toString(), "it is the result of a benchmark");
            }
            files.put(result.file(), result.checks());
        }
        return Design.of(files);
    }
}
