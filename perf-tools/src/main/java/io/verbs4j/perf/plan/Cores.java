package io.verbs4j.perf.plan;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** How many threads post, and where they run: on the listed cores, on a NUMA node, or near the device if allowed. */
public record Cores(
        int threads, List<Integer> pinned, @Nullable Integer numaNode, boolean followDevice) {
    /** One thread, on the device's NUMA node. */
    public static final Cores DEFAULT = new Cores(1, List.of(), null, true);
}
