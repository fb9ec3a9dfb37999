package io.verbs4j.perf.support;

/** An expected failure, whose message names the cause and the cure for the user. */
public class ToolException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public ToolException(String message) {
        super(message);
    }

    public ToolException(String message, Throwable cause) {
        super(message, cause);
    }
}
