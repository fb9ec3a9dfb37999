package io.verbs4j.check.checks;

import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.InputFile;
import io.verbs4j.tools.support.StrictJson;
import io.verbs4j.tools.support.ToolException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** What {@code verbs4j monitor} remembers of this host's ports across its restarts. The components are the keys of its JSON. */
public record MonitorState(int formatVersion, List<Port> ports) {
    public static final MonitorState EMPTY = new MonitorState(Documents.VERSION, List.of());

    /** An event counts for so long. */
    public static final Duration RECENT = Duration.ofHours(1);

    /** A link retrains within this time, whereas a switch takes longer to restart. */
    private static final Duration BRIEF = Duration.ofSeconds(45);

    private static final int MAX_FILE_BYTES = 4 << 20;
    private static final int MAX_EVENTS = 100;

    /**
     * The times are seconds since 1970.
     *
     * @param bestGbps the highest rate at which it has been active, or 0
     * @param downs when it has lately stopped being active
     * @param briefDowns those after which it was soon active again
     * @param failures when its device has lately been reset, or has disappeared
     */
    public record Port(
            String device, int port, double bestGbps, List<Long> downs, List<Long> briefDowns, List<Long> failures) {
        public Port withRate(double gbps) {
            return new Port(device, port, Math.max(bestGbps, gbps), downs, briefDowns, failures);
        }

        public Port withDown(Instant now) {
            return new Port(device, port, bestGbps, with(downs, now), briefDowns, failures);
        }

        public Port withUp(Instant now) {
            boolean wasBrief = !downs.isEmpty() && now.getEpochSecond() - downs.getLast() <= BRIEF.toSeconds();
            return wasBrief
                    ? new Port(
                            device,
                            port,
                            bestGbps,
                            downs,
                            with(briefDowns, Instant.ofEpochSecond(downs.getLast())),
                            failures)
                    : this;
        }

        public Port withFailure(Instant now) {
            return new Port(device, port, bestGbps, downs, briefDowns, with(failures, now));
        }

        private static List<Long> with(List<Long> times, Instant now) {
            List<Long> all = Stream.concat(recent(times, now).stream(), Stream.of(now.getEpochSecond()))
                    .toList();
            return all.subList(Math.max(0, all.size() - MAX_EVENTS), all.size());
        }
    }

    /** A clock that has been set back leaves times in the future, which do not count. */
    public static List<Long> recent(List<Long> times, Instant now) {
        long last = now.getEpochSecond();
        return times.stream()
                .filter(time -> time <= last && time > last - RECENT.toSeconds())
                .sorted()
                .toList();
    }

    public static Path directory() {
        return Path.of(Objects.requireNonNullElse(System.getenv("VERBS4J_STATE_DIR"), "/var/lib/verbs4j"));
    }

    public static Path fileIn(Path directory) {
        return directory.resolve("monitor.json");
    }

    /** Returns {@link #EMPTY} if no monitor has stored anything. */
    public static MonitorState read(Path directory) {
        Path file = fileIn(directory);
        if (!Files.exists(file)) {
            return EMPTY;
        }
        String cure = "Delete it, and restart the monitor.";
        try {
            MonitorState state =
                    StrictJson.MAPPER.readValue(InputFile.read(file, MAX_FILE_BYTES, cure), MonitorState.class);
            if (state != null && state.formatVersion == Documents.VERSION) {
                return state;
            }
        } catch (IOException damaged) {
            // The message below says what to do.
        }
        throw new ToolException(file + " is damaged, or comes from a later release. " + cure);
    }
}
