package io.verbs4j.perf.run;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runs each loop on a thread of its own, the first on the calling thread. They start together, and one failure stops
 * them all.
 */
public final class WorkerGroup implements Runnable {
    /**
     * The threads spin this long before they start, so that the kernel's scheduler can move each to a core of its own.
     */
    private static final long SPREAD_NANOS = 30_000_000;

    /**
     * This is an array, not a list, because JDK code that is called just before a run may reach its compile threshold,
     * and the compiler would then compete with the run for a core.
     */
    private final Loop[] loops;

    private final Placement placement;
    private final AtomicInteger notReady = new AtomicInteger();
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private volatile long startAt;
    private volatile boolean startIsSet;

    public WorkerGroup(List<? extends Loop> loops, Placement placement) {
        this.loops = loops.toArray(new Loop[0]);
        this.placement = placement;
    }

    public Loop[] loops() {
        return loops;
    }

    public void prepare(int size, long messages, boolean inline) {
        loops[0].confineToThisThread();
        for (Loop loop : loops) {
            loop.running = true; // The watchdog may have stopped the last run, to end its wait for lost messages.
            loop.prepare(size, messages, inline);
        }
    }

    @Override
    public void run() {
        if (loops.length == 1) {
            loops[0].runAndObserve();
            return;
        }
        notReady.set(loops.length);
        startIsSet = false;
        List<CompletableFuture<Void>> others = new ArrayList<>();
        for (int index = 1; index < loops.length; index++) {
            int worker = index;
            Thread.Builder thread = Thread.ofPlatform().daemon().name("verbs4j-poster-" + worker);
            others.add(CompletableFuture.runAsync(() -> work(worker), thread::start));
        }
        work(0);
        for (CompletableFuture<Void> other : others) {
            other.join();
        }
        RuntimeException first = failure.get();
        if (first != null) {
            throw first;
        }
    }

    private void work(int worker) {
        Loop loop = loops[worker];
        try {
            if (worker > 0) {
                placement.enter(worker);
                loop.confineToThisThread();
            }
            if (notReady.decrementAndGet() == 0) {
                startAt = System.nanoTime() + SPREAD_NANOS;
                startIsSet = true;
            }
            while ((!startIsSet || System.nanoTime() - startAt < 0) && loop.running) {
                Thread.onSpinWait();
            }
            loop.runAndObserve();
        } catch (RuntimeException problem) {
            failure.compareAndSet(null, problem);
            for (Loop each : loops) {
                each.stop();
            }
        }
    }
}
