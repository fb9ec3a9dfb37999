package io.verbs4j.check.monitor;

import io.verbs4j.check.checks.MonitorState;
import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.OutputFile;
import io.verbs4j.tools.support.ToolException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Reads and writes the file of the {@link MonitorState}, and notices its deletion. One thread at a time may change it, and any may ask. */
final class StateFile {
    private static final Duration RESTART = Duration.ofMinutes(5);

    private final Path directory;
    private final Path file;
    private final Path bootFile;
    private final Diagnostics diagnostics;
    private final RateLimitedLog failures;

    /** What this process has last written. */
    private volatile @Nullable MonitorState stored;

    StateFile(Path directory, Diagnostics diagnostics) {
        this.directory = directory;
        this.diagnostics = diagnostics;
        file = MonitorState.fileIn(directory);
        bootFile = MonitorState.bootFileIn(directory);
        failures = new RateLimitedLog(diagnostics);
    }

    /** Returns what the last monitor has left. */
    MonitorState read() {
        if (!Files.isDirectory(directory)) {
            diagnostics.note(
                    "Flaps and resets are not remembered across a restart, since " + directory + " does not exist.");
        }
        try {
            return MonitorState.read(directory).seeing(Linux.SYSFS, Instant.now());
        } catch (ToolException unreadable) {
            diagnostics.warn("Earlier flaps and resets are forgotten, since " + file + " cannot be read.");
            return MonitorState.EMPTY;
        }
    }

    /** After a longer time, a port that is down may have failed since. */
    boolean wasDeletedJustBeforeStart() {
        return Files.notExists(file)
                && Files.isRegularFile(bootFile)
                && Linux.read(bootFile).equals(Linux.bootId())
                && Instant.ofEpochMilli(directory.toFile().lastModified())
                        .plus(RESTART)
                        .isAfter(Instant.now());
    }

    boolean isStored() {
        return stored != null;
    }

    boolean isDeleted() {
        return stored != null && Files.notExists(file);
    }

    /** Returns true once for each deletion. */
    boolean takeDeletion() {
        boolean isDeleted = isDeleted();
        if (isDeleted) {
            diagnostics.note("What was remembered is forgotten, since " + file + " has been deleted.");
            stored = null;
        }
        return isDeleted;
    }

    void store(MonitorState state) {
        if (!state.equals(stored) && Files.isDirectory(directory)) {
            try {
                write(file, Documents.pretty(state));
                if (stored == null) {
                    write(bootFile, Linux.bootId().getBytes(StandardCharsets.UTF_8));
                }
                stored = state;
            } catch (ToolException unwritable) {
                failures.warn("Flaps and resets are not remembered across a restart. " + unwritable.getMessage());
            }
        }
    }

    private static void write(Path path, byte[] contents) {
        OutputFile output = new OutputFile(path);
        if (output.isStream()) {
            throw new ToolException(path + " is not an ordinary file. Delete it.");
        }
        output.replace(contents);
    }
}
