package io.verbs4j.transport;

import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Decides where one endpoint's handler, or the dependants of its futures, run: on the poller while they are quick, and on other
 * threads once they have held it up. They return to the poller after many quick runs, since a first run is often slow.
 */
final class Callbacks {
    private static final int QUICK_RUNS_TO_RETURN = 100;
    private static final long QUICK_NANOS = 200_000;

    /** Some work that includes a user's code, and never throws. */
    record Task(Callbacks owner, Runnable action) {}

    private final Executor otherThreads;

    /** Races only change how soon the code returns to the poller. */
    private final AtomicInteger quickRunsOwed = new AtomicInteger();

    Callbacks(Executor otherThreads) {
        this.otherThreads = otherThreads;
    }

    void markSlow() {
        quickRunsOwed.set(QUICK_RUNS_TO_RETURN);
    }

    /** It never runs the action before it returns, so the caller may hold a lock. */
    void execute(Runnable action) {
        execute(new Task(this, action));
    }

    void execute(Task task) {
        if (quickRunsOwed.get() > 0 || !Poller.offerToCurrent(task)) {
            Runnable timed = () -> runTimed(task.action);
            try {
                otherThreads.execute(timed);
            } catch (RejectedExecutionException transportClosed) {
                Thread.startVirtualThread(timed);
            }
        }
    }

    private void runTimed(Runnable action) {
        long start = System.nanoTime();
        action.run();
        boolean quick = System.nanoTime() - start < QUICK_NANOS;
        quickRunsOwed.updateAndGet(owed -> owed == 0 ? 0 : quick ? owed - 1 : QUICK_RUNS_TO_RETURN);
    }
}
