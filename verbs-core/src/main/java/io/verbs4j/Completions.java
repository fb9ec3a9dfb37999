package io.verbs4j;

import io.verbs4j.internal.WorkCompletions;

/**
 * A reusable cursor over the completions of one poll. It holds copies, so it needs no closing and stays readable
 * after its queue is closed. Use it from one thread at a time.
 *
 * {@snippet :
 * queue.poll(done);
 * while (done.next()) {
 *     done.requireSuccess();
 *     finish(done.id());
 * }
 * }
 */
public final class Completions {
    private static final int STATUS_BITS = 8;
    private static final int STATUS_MASK = (1 << STATUS_BITS) - 1;

    final int capacity;

    /** Two words for each: the identifier, then vendor error (32 bits), queue pair (24) and status (8). */
    private final long[] words;

    private int count;
    private int current = -1;

    Completions(int capacity) {
        this.capacity = capacity;
        words = new long[2 * capacity];
    }

    void set(int index, long id, int status, int queuePair, int vendorError) {
        words[2 * index] = id;
        words[2 * index + 1] =
                (long) vendorError << 32 | Integer.toUnsignedLong(queuePair << STATUS_BITS | (status & STATUS_MASK));
    }

    void reset(int count) {
        this.count = count;
        current = -1;
    }

    /** {@return true after moving to the next completion, or false if there is none left} */
    public boolean next() {
        current = Math.min(current + 1, count);
        return current < count;
    }

    /** {@return the identifier that the current completion's request was given} */
    public long id() {
        return word(0);
    }

    /** {@return how the current completion's request ended} */
    public CompletionStatus status() {
        return CompletionStatus.of(statusCode());
    }

    /** {@return the {@linkplain QpAddress#number() number} of the queue pair that the current request was posted to} */
    public int queuePairNumber() {
        return (int) word(1) >>> STATUS_BITS;
    }

    /**
     * Checks the current completion.
     *
     * @throws FailedCompletionException if its request failed, with the likely cause
     */
    public void requireSuccess() {
        if (statusCode() != WorkCompletions.SUCCESS) {
            throw failure();
        }
    }

    private FailedCompletionException failure() {
        return new FailedCompletionException(status(), statusCode(), id(), queuePairNumber(), (int) (word(1) >>> 32));
    }

    private int statusCode() {
        return (int) word(1) & STATUS_MASK;
    }

    private long word(int which) {
        if (current < 0 || current >= count) {
            throw new IllegalStateException(
                    "There is no current completion: call next() first, and stop when it is false.");
        }
        return words[2 * current + which];
    }
}
