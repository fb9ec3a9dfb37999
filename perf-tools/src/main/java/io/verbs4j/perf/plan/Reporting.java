package io.verbs4j.perf.plan;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the results are printed, stored and judged.
 *
 * @param only the one figure to print in place of everything else
 * @param counters the files below the port's directory in sysfs, whose growth is printed after each row
 * @param leastBandwidth the pass mark, in the unit
 * @param leastRate the pass mark, in millions of messages a second
 */
public record Reporting(
        Unit unit,
        boolean bothDirections,
        @Nullable Figure only,
        Samples samples,
        boolean cpuUse,
        boolean perPort,
        List<String> counters,
        @Nullable Path json,
        @Nullable Path histogramLog,
        @Nullable Double leastBandwidth,
        @Nullable Double leastRate) {
    /** No files, no pass marks and no extra figures. */
    public static final Reporting DEFAULT = new Reporting(
            Unit.MEBIBYTES,
            false,
            null,
            new Samples(false, false, false),
            false,
            false,
            List.of(),
            null,
            null,
            null,
            null);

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
