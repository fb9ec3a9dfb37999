package io.verbs4j.perf.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.run.Linux;
import java.io.OutputStream;
import java.io.PrintStream;

/** Whatever we say beyond perftest's layout. It goes to standard error, where scripts do not parse. */
public record Advice(String command, PrintStream err) {
    private static final int STANDARD_ERROR = 2;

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
    public Advice silenced() {
        return new Advice(command, new PrintStream(OutputStream.nullOutputStream(), false, UTF_8));
    }

    /** Shows nothing unless standard error is a terminal. An endless run's rows are its progress. */
    public Progress progress(Load load, int size) {
        boolean shown = err.equals(System.err) && !load.bound().endless() && Linux.isTerminal(STANDARD_ERROR);
        return new Progress(shown ? err : null, load, size);
    }
}
