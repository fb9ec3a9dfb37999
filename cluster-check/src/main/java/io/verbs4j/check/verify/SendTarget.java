package io.verbs4j.check.verify;

import io.verbs4j.CompletionQueue;
import io.verbs4j.Completions;
import io.verbs4j.MemoryRegion;
import io.verbs4j.SrdQueuePair;
import io.verbs4j.VerbsException;
import io.verbs4j.tools.support.ToolException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Takes the peer's sends on a rail that cannot write. Each queue pair receives into its own part of the target half. */
final class SendTarget implements AutoCloseable {
    /** The peer has its completions by then, so ours are there or nearly so. */
    private static final Duration LANDING = Duration.ofSeconds(3);

    private static final long SHORTEST_PAUSE_NANOS = 20_000;
    private static final long LONGEST_PAUSE_NANOS = 1_000_000;

    private final List<SrdQueuePair> queuePairs;
    private final CompletionQueue arrivals;
    private final Completions done;
    private final MemoryRegion memory;
    private final RailEndpoint.Spec spec;
    private final AtomicLong starvedNanos = new AtomicLong();
    private volatile boolean closed;

    /** It starts with one receive for each queue pair, since the check of the data sends one message on each. */
    SendTarget(List<SrdQueuePair> queuePairs, CompletionQueue arrivals, MemoryRegion memory, RailEndpoint.Spec spec) {
        this.queuePairs = queuePairs;
        this.arrivals = arrivals;
        this.memory = memory;
        this.spec = spec;
        done = arrivals.newBuffer(256);
        for (int index = 0; index < queuePairs.size(); index++) {
            receive(index);
        }
    }

    private void receive(int index) {
        int length = spec.halfBytes() / queuePairs.size();
        queuePairs.get(index).receive(index, memory, spec.halfBytes() + (long) index * length, length);
    }

    /** Returns once those messages have landed. */
    void awaitFirstMessages() {
        try {
            for (int left = queuePairs.size(); left > 0; ) {
                left -= arrivals.await(done, LANDING);
                while (done.next()) {
                    done.requireSuccess();
                }
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ToolException("Interrupted during a transfer.", interrupted);
        }
    }

    /** From now on a thread keeps the receive queues full. */
    void takeLoad(Runnable moveToDevice) {
        for (int posted = 0; posted < spec.depth() * queuePairs.size(); posted++) {
            receive(posted % queuePairs.size());
        }
        Thread.ofPlatform().daemon().name("verbs4j-receives").start(() -> {
            try {
                moveToDevice.run();
                refill();
            } catch (VerbsException | IllegalStateException closedOrFailed) {
                // The peer's sends then stall or fail, which its own test reports.
            }
        });
    }

    private void refill() {
        long now = System.nanoTime();
        for (long pause = SHORTEST_PAUSE_NANOS; !closed; ) {
            long gap = System.nanoTime() - now;
            now += gap;
            starvedNanos.addAndGet(gap > LoadLoop.LONG_GAP_NANOS ? gap : 0);
            if (arrivals.poll(done) == 0) {
                LockSupport.parkNanos(pause);
                pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS);
            }
            while (done.next()) {
                done.requireSuccess();
                receive((int) done.id());
                pause = SHORTEST_PAUSE_NANOS;
            }
        }
    }

    /** Returns for how long the thread has had no core so far. The peer's sends wait for it meanwhile. */
    long starvedNanos() {
        return starvedNanos.get();
    }

    @Override
    public void close() {
        closed = true;
    }
}
