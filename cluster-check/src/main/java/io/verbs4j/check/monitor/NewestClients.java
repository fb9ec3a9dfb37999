package io.verbs4j.check.monitor;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Serves each client on a thread of its own. When there are too many it drops the oldest, so that stalled ones keep nobody out. */
final class NewestClients implements Executor {
    private static final int MOST = 64;
    private static final int PATIENCE_SECONDS = 5;

    private final SequencedSet<Thread> threads = new LinkedHashSet<>();

    /** A dropped client keeps its buffers until its thread has run, so new ones must not get far ahead of those threads. */
    private final Semaphore room = new Semaphore(MOST + 8);

    /** Rejects the client if the dropped ones do not make room in time. The caller then closes its connection. */
    @Override
    public void execute(Runnable client) {
        HeapTrimmer.collectIfGrown();
        try {
            if (!room.tryAcquire(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                throw new RejectedExecutionException("A client was turned away, since the earlier ones do not end.");
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw new RejectedExecutionException("The monitor is stopping.", stopping);
        }
        start(client);
    }

    private synchronized void start(Runnable client) {
        if (threads.size() == MOST) {
            threads.removeFirst().interrupt(); // That closes the socket on which it waits.
        }
        threads.add(Thread.ofVirtual().name("verbs4j-client").start(() -> {
            try {
                client.run();
            } finally {
                leave();
                room.release();
            }
        }));
    }

    private synchronized void leave() {
        threads.remove(Thread.currentThread());
    }
}
