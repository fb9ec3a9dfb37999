package io.verbs4j;

/** A GPU or its memory could not be used. The message names the cause and the cure. */
public final class GpuException extends VerbsException {
    private static final long serialVersionUID = 1;

    /**
     * Creates the exception.
     *
     * @param function the native function that failed
     * @param errno the system's error number, or 0
     * @param message the cause and the cure
     */
    public GpuException(String function, int errno, String message) {
        super(function, errno, message);
    }
}
