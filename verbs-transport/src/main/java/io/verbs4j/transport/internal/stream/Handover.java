package io.verbs4j.transport.internal.stream;

import io.verbs4j.transport.internal.engine.Connection;
import io.verbs4j.transport.internal.wire.Frame;
import java.util.concurrent.TimeUnit;

/**
 * An exiting writer's request that the peer's transport take its bytes, although the peer's program does not read. The answer shows that the peer
 * runs and has room for more. Thread-safe.
 */
public final class Handover {
    /** An answer counts for so long. */
    private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Connection connection;
    private volatile boolean pending;

    /** When it was last asked for or answered. */
    private volatile long changedAt = System.nanoTime() - FRESH_NANOS;

    Handover(Connection connection) {
        this.connection = connection;
    }

    /** It does nothing while an answer is awaited or fresh. */
    public synchronized void request() {
        if (!pending && System.nanoTime() - changedAt >= FRESH_NANOS) {
            changedAt = System.nanoTime();
            pending = true;
            connection.sendStreamFrame(new Frame.Leaving());
        }
    }

    void onAnswer() {
        changedAt = System.nanoTime();
        pending = false;
    }

    /** Returns whether an answer is awaited, in which case the stream takes no bytes. */
    public boolean isPending() {
        return pending;
    }

    /** Returns for how long an answer has been awaited, or 0. */
    public long pendingNanos() {
        return pending ? System.nanoTime() - changedAt : 0;
    }
}
