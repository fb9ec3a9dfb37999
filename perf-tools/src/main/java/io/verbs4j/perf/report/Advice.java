package io.verbs4j.perf.report;

import java.io.PrintStream;

/** Whatever we say beyond perftest's layout. It goes to standard error, where scripts do not parse. */
public record Advice(String command, PrintStream err) {
    public void note(String message) {
        err.println(command + ": " + message);
    }

    public void warn(String message) {
        note("warning: " + message);
    }

    public void error(String message) {
        note("error: " + message);
    }
}
