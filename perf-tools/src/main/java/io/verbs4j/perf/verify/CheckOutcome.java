package io.verbs4j.perf.verify;

import java.util.List;

/** What one side saw of one check. */
sealed interface CheckOutcome {
    /**
     * The check ran to its end.
     *
     * @param figure the bandwidth in Gb/s or the median latency in microseconds; 0 on a side that measures nothing
     * @param warnings all of this side's, but only the first of the peer's, since its message has room for one
     */
    record Measured(double figure, List<String> warnings) implements CheckOutcome {}

    /**
     * The check failed.
     *
     * @param causedByOtherSide whether the message says only that the other side failed or left
     */
    record Failed(String message, boolean causedByOtherSide) implements CheckOutcome {}
}
