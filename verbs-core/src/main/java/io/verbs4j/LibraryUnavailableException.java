package io.verbs4j;

/** libibverbs or librdmacm is not installed, or the JVM does not let this library call it. */
public final class LibraryUnavailableException extends VerbsException {
    private static final long serialVersionUID = 1;

    /**
     * Creates the exception.
     *
     * @param message the cause and the cure
     * @param cause what the JVM threw
     */
    public LibraryUnavailableException(String message, Throwable cause) {
        super("dlopen", 0, message);
        initCause(cause);
    }
}
