package io.verbs4j.perf.run;

import io.verbs4j.CompletionQueue;
import io.verbs4j.Completions;
import io.verbs4j.perf.plan.ToolException;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * A timed loop. It never prints, allocates or watches a deadline: another thread reads its progress and stops it.
 *
 * <p>The compiler drops any branch that the warm-up never took, and taking one later sends the loop back to the
 * interpreter for longer than a default run lasts. So what differs between rehearsal and run is data, not branches,
 * and waits are written so that their test goes both ways even when nothing has to wait.
 */
public abstract class Loop {
    private static final int COMPLETIONS_PER_POLL = 16;

    /** The counter has a cache line to itself, in the middle of its array. */
    private static final int PROGRESS = 16;

    final CompletionQueue queue;
    final Completions done;
    volatile boolean running = true;
    private final AtomicLongArray progress = new AtomicLongArray(2 * PROGRESS);

    Loop(CompletionQueue queue) {
        this.queue = queue;
        done = queue.newBuffer(COMPLETIONS_PER_POLL);
    }

    /** Gets ready to send so many messages on each queue pair. */
    public abstract void prepare(int size, long messages, boolean inline);

    /** Sends them, unless it is stopped first. */
    public abstract void run();

    /** Runs one short round of the warm-up. */
    abstract void rehearse(int round, int size, boolean inline);

    final void stop() {
        running = false;
    }

    /** Messages completed in the loop's whole life. */
    final long progress() {
        return progress.getOpaque(PROGRESS);
    }

    final void publish(long completed) {
        progress.setOpaque(PROGRESS, completed);
    }

    /** Waits for the one outstanding request. */
    final void awaitCompletion() {
        int count = 0;
        while (count == 0 && running) {
            count = queue.poll(done);
        }
        while (done.next()) {
            done.requireSuccess();
        }
    }

    static void requireRoom(boolean posted) {
        if (!posted) {
            throw new ToolException(
                    "The device's send queue filled before the depth that it granted. Pass a smaller -t.");
        }
    }
}
