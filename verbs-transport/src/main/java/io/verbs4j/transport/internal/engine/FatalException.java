package io.verbs4j.transport.internal.engine;

/** A part of a connection throws it on the engine, to end that connection. */
final class FatalException extends RuntimeException {
    private static final long serialVersionUID = 1;

    final transient Failure failure;

    FatalException(Failure failure) {
        super(failure.message(), null, false, false);
        this.failure = failure;
    }
}
