package io.verbs4j.internal.runtime;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** A timeout that several steps share. Any duration is safe, however long. */
public record Deadline(Duration timeout, long start) {
    public static Deadline after(Duration timeout) {
        return new Deadline(Objects.requireNonNull(timeout, "timeout"), System.nanoTime());
    }

    /** Returns 0 once it has passed. */
    public long nanosLeft() {
        long limit = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
        return Math.max(0, limit - (System.nanoTime() - start));
    }
}
