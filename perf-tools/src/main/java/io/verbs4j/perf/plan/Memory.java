package io.verbs4j.perf.plan;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Where the test's buffers come from, and how they are registered. */
public record Memory(
        boolean hugePages, @Nullable Path file, boolean onDemand, boolean regionPerQueuePair, boolean relaxed) {
    /** Ordinary memory, registered with the same ordering. */
    public Memory plain() {
        return new Memory(false, null, false, false, relaxed);
    }
}
