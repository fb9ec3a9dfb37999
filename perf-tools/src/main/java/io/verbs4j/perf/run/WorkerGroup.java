package io.verbs4j.perf.run;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Runs loops side by side from a common start, the first on the calling thread. One failure stops them all. */
public final class WorkerGroup implements Runnable {
    /** New threads spin this long, for the scheduler to give each a core of its own. */
    private static final long SPREAD_NANOS = 30_000_000;

    // An array: library code called just before a run may reach a compile threshold, and be compiled during it.
    private final Loop[] loops;
    private final Placement placement;
    private final AtomicInteger absent = new AtomicInteger();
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
            loop.running = true; // waiting for lost messages ends with a stop
            loop.prepare(size, messages, inline);
        }
    }

    @Override
    public void run() {
        if (loops.length == 1) {
            loops[0].runAndObserve();
            return;
        }
        absent.set(loops.length);
        startIsSet = false;
        List<CompletableFuture<Void>> others = new ArrayList<>();
        for (int index = 1; index < loops.length; index++) {
            int member = index;
            Thread.Builder thread = Thread.ofPlatform().daemon().name("verbs4j-poster-" + member);
            others.add(CompletableFuture.runAsync(() -> work(member), thread::start));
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

    private void work(int member) {
        Loop loop = loops[member];
        try {
            if (member > 0) {
                placement.enter(member);
                loop.confineToThisThread();
            }
            if (absent.decrementAndGet() == 0) {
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
