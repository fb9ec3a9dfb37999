package io.verbs4j.transport.internal.driver;

import io.verbs4j.transport.internal.engine.Engine;
import java.util.function.BooleanSupplier;

/** Sees to it that one engine is polled, and that the users' code of its connections runs. Thread-safe. */
public interface Driver extends AutoCloseable {
    Engine engine();

    /** Returns the nanoseconds on the engine's clock. */
    default long now() {
        return System.nanoTime();
    }

    /** Has the callback run. It never does so before it returns, and never waits, so the caller may hold a lock. */
    void dispatch(Callback callback);

    /**
     * A thread calls this before it blocks. If the engine has no thread of its own, this one polls it until the condition holds,
     * the time is over, or it is interrupted.
     */
    void help(BooleanSupplier condition, long nanos);

    /** Callbacks that are dispatched afterwards still run. */
    @Override
    void close();
}
