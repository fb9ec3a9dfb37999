package io.verbs4j.cli;

import io.verbs4j.tools.support.OutputFile;
import io.verbs4j.tools.support.ToolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files that a command's options name. Either list has a null for each option that was not given. */
record NamedFiles(List<@Nullable Path> inputs, List<@Nullable Path> outputs, boolean isWriter) {
    static final NamedFiles NONE = new NamedFiles(List.of(), List.of(), false);

    private static Stream<Path> ordinary(List<@Nullable Path> paths) {
        return paths.stream()
                .flatMap(Stream::ofNullable)
                .filter(path -> !Files.exists(path) || Files.isRegularFile(path))
                .map(path -> path.toAbsolutePath().normalize());
    }

    /** Refuses a file that is named for two purposes, since writing one would destroy the other. */
    void requireDistinct() {
        Set<Path> seen = ordinary(inputs).collect(Collectors.toCollection(HashSet::new));
        ordinary(outputs).filter(path -> !seen.add(path)).findFirst().ifPresent(path -> {
            discardEarlierResults();
            throw new ToolException("Two options name " + path + ". Give each a file of its own.");
        });
    }

    /** Empties the outputs of a command that is refused, or yesterday's hosts would be drained for it. */
    void discardEarlierResults() {
        for (Path path : isWriter ? ordinary(outputs).toList() : List.<Path>of()) {
            try {
                OutputFile file = new OutputFile(path);
                if (ordinary(inputs).noneMatch(file::isSameAs)) {
                    file.clear();
                }
            } catch (ToolException unwritable) {
                // The refusal is the error to report, and the next run reports this one.
            }
        }
    }
}
