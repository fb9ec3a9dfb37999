package io.verbs4j.perf.run;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Runs loops side by side from a common start, the first on the calling thread. One failure stops them all. */
public final class Crew implements Runnable {
    private final List<? extends Loop> loops;
    private final Placement placement;
    private final AtomicInteger absent = new AtomicInteger();
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();

    public Crew(List<? extends Loop> loops, Placement placement) {
        this.loops = loops;
        this.placement = placement;
    }

    @Override
    public void run() {
        absent.set(loops.size());
        List<CompletableFuture<Void>> others = new ArrayList<>();
        for (int index = 1; index < loops.size(); index++) {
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

    @SuppressWarnings("ThreadPriorityCheck") // a late member may need our core
    private void work(int member) {
        Loop loop = loops.get(member);
        try {
            if (member > 0) {
                placement.enter(member);
            }
            absent.decrementAndGet();
            while (absent.get() > 0 && loop.running) {
                Thread.yield();
            }
            loop.run();
        } catch (RuntimeException problem) {
            failure.compareAndSet(null, problem);
            for (Loop each : loops) {
                each.stop();
            }
        }
    }
}
