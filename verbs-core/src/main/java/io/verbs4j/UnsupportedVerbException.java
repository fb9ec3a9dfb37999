package io.verbs4j;

/** The device, its driver or the installed rdma-core lacks a feature. */
public final class UnsupportedVerbException extends VerbsException {
    private static final long serialVersionUID = 1;

    /**
     * Creates the exception.
     *
     * @param verb the native function that failed
     * @param errno the system's error number, or 0
     * @param message the cause and the cure
     */
    public UnsupportedVerbException(String verb, int errno, String message) {
        super(verb, errno, message);
    }
}
