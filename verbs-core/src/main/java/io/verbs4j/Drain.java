package io.verbs4j;

import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.Deadline;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** Finds the end of a failed queue: a last, empty request is flushed after all the others. */
record Drain(Deadline deadline, Consumer<Completions> each, Runnable moveToError) {
    private static final int PER_POLL = 32;

    void of(WorkQueue queue, CompletionQueue completions, int command, LongConsumer address)
            throws InterruptedException {
        long marker = ThreadLocalRandom.current().nextLong();
        Completions done = completions.newBuffer(PER_POLL);
        boolean posted = false;
        boolean seen = false;
        while (!seen) {
            // A full queue takes the marker once some of its completions are polled.
            if (!posted && queue.postEmpty(command | WorkRequestBits.SIGNALED, marker, address, () -> {})) {
                posted = true;
                moveToError.run(); // Soft-RoCE flushes receives only at that step
            }
            long left = deadline.nanosLeft();
            completions.await(done, Duration.ofNanos(left));
            while (done.next()) {
                if (done.id() == marker) {
                    seen = true;
                } else {
                    each.accept(done);
                }
            }
            if (!seen && left == 0) {
                throw new CompletionTimeoutException(deadline.timeout());
            }
        }
    }
}
