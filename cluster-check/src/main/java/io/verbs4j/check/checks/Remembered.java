package io.verbs4j.check.checks;

import io.verbs4j.tools.support.ToolException;
import java.nio.file.Path;
import java.time.Instant;

/**
 * One reading of what the host's monitor remembers, which all checks share.
 *
 * @param state is empty if the file is missing or cannot be read
 * @param problem why the file cannot be read, or an empty text
 */
record Remembered(Path file, Instant now, MonitorState state, String problem) {
    static final Remembered NOTHING = new Remembered(Path.of(""), Instant.EPOCH, MonitorState.EMPTY, "");

    /** The path {@code sys} is where sysfs is mounted. */
    static Remembered read(Path directory, Path sys, Instant now) {
        Path file = MonitorState.fileIn(directory);
        try {
            return new Remembered(file, now, MonitorState.read(directory).seeing(sys, now), "");
        } catch (ToolException unreadable) {
            return new Remembered(file, now, MonitorState.EMPTY, String.valueOf(unreadable.getMessage()));
        }
    }
}
