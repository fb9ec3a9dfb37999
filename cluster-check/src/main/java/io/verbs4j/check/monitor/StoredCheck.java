package io.verbs4j.check.monitor;

import io.verbs4j.tools.host.Linux;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How a check ended that has written its {@code --prometheus} file where the monitor looks. The name is the file's. */
record StoredCheck(String name, double exitStatus, double startSeconds) {
    private static final String SUFFIX = ".prom";
    private static final int MAX_CHECKS = 32;
    private static final Pattern LINE =
            Pattern.compile("verbs4j_check_(exit_status|start_timestamp_seconds)\\{.*} (\\S+)");

    /** A check that has not run for so long has been removed. */
    private static final Duration FORGOTTEN_AFTER = Duration.ofDays(30);

    static List<StoredCheck> allIn(Path directory, Instant now) {
        return Linux.list(directory).stream()
                .filter(name ->
                        name.endsWith(SUFFIX) && !name.equals(SUFFIX) && Files.isRegularFile(directory.resolve(name)))
                .flatMap(name ->
                        read(directory.resolve(name), name.substring(0, name.length() - SUFFIX.length())).stream())
                .filter(check ->
                        check.startSeconds > (double) now.minus(FORGOTTEN_AFTER).getEpochSecond())
                // A result from a clock that was far ahead would hide every later one.
                .filter(check -> check.startSeconds
                        < (double) now.plus(Duration.ofHours(1)).getEpochSecond())
                .limit(MAX_CHECKS)
                .toList();
    }

    /** The file of a large cluster has megabytes, so it keeps only the lines that it needs. */
    private static Optional<StoredCheck> read(Path file, String name) {
        try (Stream<String> lines = Files.lines(file)) {
            Map<String, Double> values = lines.map(LINE::matcher)
                    .filter(Matcher::matches)
                    .collect(Collectors.toMap(
                            line -> line.group(1), line -> Double.parseDouble(line.group(2)), (first, _) -> first));
            Double status = values.get("exit_status");
            Double start = values.get("start_timestamp_seconds");
            return status == null || start == null
                    ? Optional.empty()
                    : Optional.of(new StoredCheck(name, status, start));
        } catch (IOException | UncheckedIOException | NumberFormatException unreadable) {
            return Optional.empty();
        }
    }
}
