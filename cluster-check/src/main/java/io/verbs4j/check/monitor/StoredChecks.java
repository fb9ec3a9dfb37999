package io.verbs4j.check.monitor;

import io.verbs4j.tools.host.Linux;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the directory of stored checks. The file of a large cluster has megabytes, so each is read again only once it has changed. */
final class StoredChecks {
    private static final String SUFFIX = ".prom";
    private static final int MAX_CHECKS = 32;
    private static final Pattern LINE =
            Pattern.compile("verbs4j_check_(exit_status|start_timestamp_seconds)\\{(.*)} (\\S+)");
    private static final Pattern OF_HOST = Pattern.compile("command=\"(doctor|verify)\"");

    /** A check that has not run for so long has been removed. */
    private static final Duration FORGOTTEN_AFTER = Duration.ofDays(30);

    /** A result from a clock that was further ahead would hide every later one. */
    private static final Duration CLOCK_SKEW = Duration.ofHours(1);

    /** One version of a file. */
    private record Version(String name, Map<String, Object> attributes) {}

    private final Path directory;
    private Map<Version, Optional<StoredCheck>> known = Map.of();

    StoredChecks(Path directory) {
        this.directory = directory;
    }

    /** If there are too many checks, it keeps those that have not passed, and then the latest. */
    List<StoredCheck> read(Instant now) {
        Map<Version, Optional<StoredCheck>> current = new HashMap<>();
        for (String name : Linux.list(directory)) {
            Path file = directory.resolve(name);
            if (name.endsWith(SUFFIX) && !name.equals(SUFFIX) && Files.isRegularFile(file)) {
                try {
                    Version version = new Version(name, Files.readAttributes(file, "unix:ino,size,ctime"));
                    current.put(version, known.containsKey(version) ? known.get(version) : parse(name));
                } catch (IOException | UncheckedIOException unreadable) {
                    // It is tried again next time.
                }
            }
        }
        known = current;
        return current.values().stream()
                .flatMap(Optional::stream)
                .filter(check -> check.startSeconds()
                                > (double) now.minus(FORGOTTEN_AFTER).getEpochSecond()
                        && check.startSeconds() < (double) now.plus(CLOCK_SKEW).getEpochSecond())
                .sorted(Comparator.comparing((StoredCheck check) -> check.exitStatus() == 0)
                        .thenComparingDouble(check -> -check.startSeconds())
                        .thenComparing(StoredCheck::name))
                .limit(MAX_CHECKS)
                .toList();
    }

    private Optional<StoredCheck> parse(String name) throws IOException {
        try (Stream<String> lines = Files.lines(directory.resolve(name))) {
            Map<String, Matcher> found = lines.map(LINE::matcher)
                    .filter(Matcher::matches)
                    .collect(Collectors.toMap(line -> line.group(1), line -> line, (first, _) -> first));
            Matcher status = found.get("exit_status");
            Matcher start = found.get("start_timestamp_seconds");
            return status == null || start == null
                    ? Optional.empty()
                    : Optional.of(new StoredCheck(
                            name.substring(0, name.length() - SUFFIX.length()),
                            OF_HOST.matcher(status.group(2)).find(),
                            Double.parseDouble(status.group(3)),
                            Double.parseDouble(start.group(3))));
        } catch (NumberFormatException damaged) {
            return Optional.empty();
        }
    }
}
