package io.verbs4j.perf.run;

import io.verbs4j.CompletionQueue;
import io.verbs4j.CompletionTimeoutException;
import io.verbs4j.Completions;
import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.support.ToolException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * A timed loop. It never prints, allocates or watches a deadline: another thread reads its progress and stops it.
 *
 * <p>The compiler drops any branch that the warm-up never took, and taking one later sends the loop back to the
 * interpreter for longer than a default run lasts. So what differs between rehearsal and run is data, not branches,
 * and waits are written so that their test goes both ways even when nothing has to wait.
 */
public abstract class Loop {
    private static final Duration LONGEST_SLEEP = Duration.ofMillis(100);
    private static final int COMPLETIONS_PER_POLL = 16;

    /** The counters have a cache line to themselves, in the middle of their array. */
    private static final int PROGRESS = 16;

    final CompletionQueue queue;
    final Completions done;
    final JitProbe probe = new JitProbe();
    volatile boolean running = true;
    private final AtomicLongArray progress = new AtomicLongArray(2 * PROGRESS);

    private final boolean sleeps;
    private final List<WorkerResources.Pairing> pairings;
    private final OffCpuTimer offCpu = new OffCpuTimer();

    Loop(WorkerResources resources) {
        queue = resources.completions();
        pairings = resources.pairings();
        sleeps = resources.spec().mode().sleeps();
        done = queue.newBuffer(COMPLETIONS_PER_POLL);
    }

    /** Gets ready to send so many messages on each queue pair. */
    public abstract void prepare(int size, long messages, boolean inline);

    /** Sends them, unless it is stopped first. */
    public abstract void run();

    /** Runs one short round of the warm-up. */
    abstract void warmUpRound(int round, int size, boolean inline);

    final void confineToThisThread() {
        queue.confineTo(Thread.currentThread());
        for (WorkerResources.Pairing pairing : pairings) {
            pairing.queuePair().confineTo(Thread.currentThread());
        }
    }

    /** Runs the loop, and finds out whether it was optimised and how long it went without a core. */
    final void runAndObserve() {
        probe.reset();
        offCpu.start();
        run();
        offCpu.stop();
    }

    /** The share of the last run in which the thread was not running. It is 0 under -e, which sleeps by design. */
    final double shareOffCpu() {
        return sleeps ? 0 : offCpu.share();
    }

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

    /** The peer's messages received in the loop's whole life. */
    final long arrivalsInAll() {
        return progress.getOpaque(PROGRESS + 1);
    }

    final void publishArrivals(long arrived) {
        progress.setOpaque(PROGRESS + 1, arrived);
    }

    /** Says whether a timed run is between its margins. Called from the watchdog's thread. */
    void count(boolean counting) {}

    /** Fills {@link #done}. Under -e it first sleeps until there is something, or it is time to look at the flag. */
    final int poll() {
        return sleeps ? sleep() : queue.poll(done);
    }

    private int sleep() {
        try {
            return queue.await(done, LONGEST_SLEEP);
        } catch (CompletionTimeoutException nothingYet) {
            return 0;
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ToolException("Interrupted during the run.", interrupted);
        }
    }

    static void requireRoom(boolean posted) {
        if (!posted) {
            throw new ToolException(
                    "The device's queue filled before the depth that it granted. Pass a smaller -t or -r.");
        }
    }
}
