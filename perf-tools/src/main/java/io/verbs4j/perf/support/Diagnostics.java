package io.verbs4j.perf.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.io.PrintStream;

/** Whatever we say beyond perftest's layout. It goes to standard error, where scripts do not parse. */
public record Diagnostics(String command, PrintStream err) {

    public void note(String message) {
        err.println(command + ": " + message);
    }

    public void warn(String message) {
        note("warning: " + message);
    }

    public void error(String message) {
        note("error: " + message);
    }

    /** For a dry run of steps that will speak when they run for real. */
    public Diagnostics silenced() {
        return new Diagnostics(command, new PrintStream(OutputStream.nullOutputStream(), false, UTF_8));
    }
}
