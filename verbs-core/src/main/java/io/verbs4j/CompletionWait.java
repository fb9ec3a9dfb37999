package io.verbs4j;

import io.verbs4j.internal.runtime.Notifier;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** How a thread waits on one completion queue: it spins, and then sleeps on the channel or pauses between polls. */
final class CompletionWait {
    private static final Duration USUAL_SPIN = Duration.ofNanos(50_000);

    /** A wait that has lasted this long starts to watch the device's events, which tell why nothing comes. */
    private static final long SUSPICIOUS_NANOS = 10_000_000;

    final Notifier notifier = new Notifier();
    private final CompletionQueue queue;
    private final boolean interrupts;
    private final long spinNanos;
    private final long longestPauseNanos;
    private final AtomicBoolean wakeUp = new AtomicBoolean();

    CompletionWait(CompletionQueue queue, CqOptions options, boolean interrupts) {
        this.queue = queue;
        this.interrupts = interrupts;
        spinNanos = TimeUnit.NANOSECONDS.convert(options.spin().orElse(interrupts ? Duration.ZERO : USUAL_SPIN));
        longestPauseNanos = TimeUnit.NANOSECONDS.convert(options.longestPause());
    }

    void wakeUp() {
        wakeUp.set(true);
        notifier.raise();
    }

    int await(Completions into, Duration timeout) throws InterruptedException {
        long limit = TimeUnit.NANOSECONDS.convert(timeout);
        long start = System.nanoTime();
        while (true) {
            long seen = notifier.generation();
            long waited = System.nanoTime() - start;
            boolean sleeps = waited >= spinNanos;
            if (interrupts && sleeps) {
                queue.arm(); // before the poll, since a completion that is there already may raise no event
            }
            int count = queue.poll(into);
            if (count > 0 || (wakeUp.get() && wakeUp.getAndSet(false))) {
                return count;
            }
            requireReasonToWait(waited, limit, timeout);
            if (sleeps) {
                notifier.awaitChange(
                        seen,
                        Math.min(
                                limit - waited, interrupts ? Long.MAX_VALUE : Math.min(waited / 4, longestPauseNanos)));
            }
        }
    }

    private void requireReasonToWait(long waited, long limit, Duration timeout) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException("Interrupted while waiting for a completion.");
        }
        if (waited >= limit) {
            queue.device.events.collect();
        } else if (waited >= SUSPICIOUS_NANOS) {
            queue.device.events.watch();
        }
        queue.requireWorking();
        if (waited >= limit) {
            throw new CompletionTimeoutException(timeout);
        }
    }
}
