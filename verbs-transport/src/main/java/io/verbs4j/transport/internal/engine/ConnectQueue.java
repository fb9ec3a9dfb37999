package io.verbs4j.transport.internal.engine;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;

/**
 * Gives out the threads that connect links. On RoCE, connecting holds a thread for a second if the peer's port does not answer. So
 * each pair of ports gets one thread and each port a share of them, and a dead path does not hold the others up. Thread-safe.
 */
final class ConnectQueue {
    private static final int THREADS_PER_PORT = 16;
    private static final int THREADS_PER_PATH = 1;

    private record Path(int port, InetAddress peer, int peerPort) {}

    /** One link's turn. It takes one task. */
    final class Turn implements Executor {
        private final Path path;
        private Runnable task = () -> {};
        private volatile boolean cancelled;

        private Turn(Path path) {
            this.path = path;
        }

        @Override
        public void execute(Runnable work) {
            task = work;
            enter(this);
        }

        boolean isCancelled() {
            return cancelled;
        }

        /** If the task still waits, it runs now on the other threads. It sees that it is cancelled, and ends at once. */
        void cancel(Executor otherThreads) {
            cancelled = true;
            if (withdraw(this)) {
                otherThreads.execute(task);
            }
        }
    }

    private final Executor threads;
    private final Set<Turn> waiting = new LinkedHashSet<>();

    /** How many tasks are running, by their paths and by their ports' indices. */
    private final Map<Object, Integer> running = new HashMap<>();

    ConnectQueue(Executor threads) {
        this.threads = threads;
    }

    Turn turnOf(int port, InetAddress peer, int peerPort) {
        return new Turn(new Path(port, peer, peerPort));
    }

    private synchronized void enter(Turn turn) {
        if (mayRun(turn)) {
            start(turn);
        } else {
            waiting.add(turn);
        }
    }

    private synchronized boolean withdraw(Turn turn) {
        return waiting.remove(turn);
    }

    private boolean mayRun(Turn turn) {
        return running.getOrDefault(turn.path, 0) < THREADS_PER_PATH
                && running.getOrDefault(turn.path.port, 0) < THREADS_PER_PORT;
    }

    private void start(Turn turn) {
        count(turn, 1);
        threads.execute(() -> {
            try {
                turn.task.run();
            } finally {
                leave(turn);
            }
        });
    }

    private synchronized void leave(Turn turn) {
        count(turn, -1);
        waiting.stream().filter(this::mayRun).findFirst().ifPresent(next -> {
            waiting.remove(next);
            start(next);
        });
    }

    private void count(Turn turn, int change) {
        for (Object key : List.of(turn.path, turn.path.port)) {
            running.merge(key, change, (before, more) -> before + more == 0 ? null : before + more);
        }
    }
}
