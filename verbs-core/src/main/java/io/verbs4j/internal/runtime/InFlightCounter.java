package io.verbs4j.internal.runtime;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts a queue's receives. They complete in order, so two counts tell which are outstanding. A failed completion does
 * not say whether it is a receive's, and is not counted. Each count has one writer at a time: the holder of the work
 * queue's or the completion queue's lock.
 */
public final class InFlightCounter {
    private final AtomicLong posted = new AtomicLong();
    private final AtomicLong polled = new AtomicLong();

    public void notePosted(int count) {
        posted.setRelease(posted.getPlain() + count);
    }

    public void notePolled() {
        polled.setRelease(polled.getPlain() + 1);
    }

    /** The queue is reset or gone, and no poll is in progress: nothing outstanding will bring data. */
    public void abandon() {
        polled.set(posted.get());
    }

    /** The queue is being flushed: until it is {@linkplain #abandon reset}, no receive will bring data. */
    public void noteFlushing() {
        polled.set(Long.MAX_VALUE / 2);
    }

    /** For a shared queue, whose receives are polled elsewhere: so many of the first will bring no more data. */
    public void settleUpTo(long count) {
        polled.accumulateAndGet(count, Math::max);
    }

    public long polled() {
        return polled.get();
    }

    public long posted() {
        return posted.get();
    }

    public boolean settledUpTo(long count) {
        return polled.get() >= count;
    }
}
