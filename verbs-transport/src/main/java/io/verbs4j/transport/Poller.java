package io.verbs4j.transport;

import io.verbs4j.transport.internal.nic.Nic;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Polls one port, and runs the users' code that its completions lead to, which saves a switch of threads. If that code is slow
 * or blocks, a new thread takes the polling over, and the old one ends when the code returns.
 */
final class Poller {
    private final Nic nic;
    private final Watchdog watchdog;

    /** Only the thread that polls touches it. */
    private final ArrayDeque<Callbacks.Task> tasks = new ArrayDeque<>();

    /** It is odd while a task runs. Whoever makes it even again has the right to poll. */
    private final AtomicLong turn = new AtomicLong();

    private Callbacks.@Nullable Task running;
    private long turnSeenByWatchdog;
    private long seenSince;

    Poller(Nic nic, Watchdog watchdog) {
        this.nic = nic;
        this.watchdog = watchdog;
    }

    void start() {
        new PollerThread().start();
    }

    /** Has the calling thread run the task after this poll. Returns false if it is not a poller that is handling completions. */
    static boolean offerToCurrent(Callbacks.Task task) {
        return Thread.currentThread() instanceof PollerThread thread && thread.offer(task);
    }

    /** Code that is about to block calls this, so that the polling goes on at once. */
    static void leaveIfCurrent() {
        if (Thread.currentThread() instanceof PollerThread thread) {
            thread.leave();
        }
    }

    /** Returns whether any task has run since the last call. Only the watchdog calls it. */
    boolean replaceIfHeldUp(long limitNanos) {
        long current = turn.get();
        if (current != turnSeenByWatchdog) {
            turnSeenByWatchdog = current;
            seenSince = System.nanoTime();
            return true;
        }
        if (current % 2 == 1 && System.nanoTime() - seenSince >= limitNanos) {
            replace(current);
        }
        return current % 2 == 1;
    }

    private void replace(long heldTurn) {
        Callbacks.Task slow = running;
        if (turn.compareAndSet(heldTurn, heldTurn + 1)) {
            Objects.requireNonNull(slow).owner().markSlow();
            start();
        }
    }

    private final class PollerThread extends Thread {
        private boolean polling;
        private long ownTurn;

        PollerThread() {
            super("verbs4j-poller " + nic.name());
            setDaemon(true);
        }

        boolean offer(Callbacks.Task task) {
            return polling && tasks.add(task);
        }

        void leave() {
            replace(ownTurn);
        }

        @Override
        public void run() {
            for (boolean open = true; runTasks() && open; polling = false) {
                polling = true;
                open = nic.poll();
            }
        }

        /** Returns false if another thread has taken over. */
        private boolean runTasks() {
            for (Callbacks.Task task = tasks.poll(); task != null; task = tasks.poll()) {
                running = task;
                ownTurn = turn.incrementAndGet();
                watchdog.watch();
                task.action().run();
                Thread.interrupted(); // One user's interrupt is not meant for the next.
                if (!turn.compareAndSet(ownTurn, ownTurn + 1)) {
                    return false;
                }
            }
            return true;
        }
    }
}
