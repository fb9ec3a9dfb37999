package io.verbs4j.transport.internal.engine;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Something that a user starts and an engine ends, once for each start. As a condition, it says that its waiter can go on. */
public class Operation implements BooleanSupplier {
    /** The engine's time at its start. */
    long startedAt;

    private volatile boolean pending;
    private volatile @Nullable Thread waiter;
    private @Nullable Failure failure;
    private @Nullable Runnable onEnd;

    public final boolean isDone() {
        return !pending;
    }

    @Override
    public boolean getAsBoolean() {
        return !pending;
    }

    /** Returns why it has failed, or null after a success. */
    public final @Nullable Failure failure() {
        return failure;
    }

    /** Sets what runs at the next end, on any thread and under any lock. Call it before the start. */
    public final void setOnEnd(Runnable action) {
        onEnd = action;
    }

    /** Names the thread to unpark when the condition becomes true. */
    public final void setWaiter(@Nullable Thread thread) {
        waiter = thread;
    }

    final void begin() {
        failure = null;
        pending = true;
    }

    final void end(@Nullable Failure cause) {
        if (!pending) {
            throw new IllegalStateException("An operation has ended twice.");
        }
        Runnable action = onEnd;
        onEnd = null;
        failure = cause;
        pending = false;
        wakeWaiter();
        if (action != null) {
            action.run();
        }
    }

    final void wakeWaiter() {
        LockSupport.unpark(waiter);
    }
}
