package io.verbs4j.tools.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Prints notes, warnings and errors. They go to standard error, since scripts parse perftest's layout on standard
 * output.
 *
 * @param onWarning also receives each warning
 */
public record Diagnostics(String command, PrintStream err, Consumer<Warning> onWarning) {
    /** Warnings of one topic have the same cause, though their figures may differ. */
    public record Warning(String topic, String text) {}

    public Diagnostics(String command, PrintStream err) {
        this(command, err, warning -> {});
    }

    public void note(String message) {
        err.println(command + ": " + message);
    }

    public void warn(String message) {
        warn("set-up", message);
    }

    public void warn(String topic, String message) {
        note("warning: " + message);
        onWarning.accept(new Warning(topic, message));
    }

    public void error(String message) {
        note("error: " + message);
    }

    /** Returns diagnostics that print as these do, and also hand each warning to the listener. */
    public Diagnostics withWarningListener(Consumer<Warning> listener) {
        return new Diagnostics(command, err, onWarning.andThen(listener));
    }

    /** Returns diagnostics that start each line with the time, as a daemon's log needs. */
    public Diagnostics withTimes() {
        PrintStream timed = new PrintStream(err, true, UTF_8) {
            @Override
            public void println(@Nullable String line) {
                err.println(Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + line);
            }
        };
        return new Diagnostics(command, timed, onWarning);
    }

    /** Returns diagnostics that discard everything, for a dry run of steps that will be repeated. */
    public Diagnostics silenced() {
        return new Diagnostics(command, new PrintStream(OutputStream.nullOutputStream(), false, UTF_8));
    }
}
