package io.verbs4j;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts one queue pair's signaled reads, the requests whose completions may carry data. They complete in order, so
 * two counts tell which are outstanding. Each count has one writer at a time: the holder of that queue's gate.
 */
final class ReadLedger {
    final int queuePairNumber;
    private final AtomicLong posted = new AtomicLong();
    private final AtomicLong polled = new AtomicLong();
    private volatile boolean ended;

    ReadLedger(int queuePairNumber) {
        this.queuePairNumber = queuePairNumber;
    }

    void notePosted(int count) {
        posted.setRelease(posted.getPlain() + count);
    }

    void notePolled() {
        polled.setRelease(polled.getPlain() + 1);
    }

    /** The queue pair has failed or is gone: no later completion carries data. */
    void end() {
        ended = true;
    }

    long posted() {
        return posted.get();
    }

    boolean settledUpTo(long count) {
        return ended || polled.get() >= count;
    }
}
