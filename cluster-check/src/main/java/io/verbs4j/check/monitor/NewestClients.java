package io.verbs4j.check.monitor;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.Executor;

/** Serves each client on a thread of its own. When there are too many it drops the oldest, so that stalled ones keep nobody out. */
final class NewestClients implements Executor {
    private static final int MOST = 64;

    private final SequencedSet<Thread> threads = new LinkedHashSet<>();

    @Override
    public synchronized void execute(Runnable client) {
        HeapTrimmer.collectIfGrown();
        if (threads.size() == MOST) {
            threads.removeFirst().interrupt(); // That closes the socket on which it waits.
        }
        threads.add(Thread.ofVirtual().name("verbs4j-client").start(() -> {
            try {
                client.run();
            } finally {
                leave();
            }
        }));
    }

    private synchronized void leave() {
        threads.remove(Thread.currentThread());
    }
}
