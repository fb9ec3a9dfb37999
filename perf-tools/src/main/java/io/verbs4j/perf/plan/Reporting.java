package io.verbs4j.perf.plan;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How the results are printed, stored and judged.
 *
 * @param only the one figure to print in place of everything else
 * @param leastBandwidth the pass mark, in the unit
 * @param leastRate the pass mark, in millions of messages a second
 */
public record Reporting(
        Unit unit,
        boolean bothDirections,
        @Nullable Figure only,
        Samples samples,
        boolean cpuUse,
        @Nullable Path json,
        @Nullable Path histogramLog,
        @Nullable Double leastBandwidth,
        @Nullable Double leastRate) {
    /** No files, no pass marks and no extra figures. */
    public static final Reporting DEFAULT =
            new Reporting(Unit.MEBIBYTES, false, null, new Samples(false, false, false), false, null, null, null, null);

    /** The values of --output. */
    public enum Figure {
        BANDWIDTH,
        MESSAGE_RATE,
        LATENCY
    }

    /** How latencies are shown. */
    public record Samples(boolean inCycles, boolean inOrder, boolean sorted) {
        public boolean listed() {
            return inOrder || sorted;
        }
    }
}
