package io.verbs4j;

/** The device, its driver or the installed rdma-core lacks a feature. */
public final class UnsupportedVerbException extends VerbsException {
    private static final long serialVersionUID = 1;

    UnsupportedVerbException(String verb, int errno, String message) {
        super(verb, errno, message);
    }
}
