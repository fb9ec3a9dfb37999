package io.verbs4j.perf.result;

/** One row of a bandwidth test. Rates are in messages a second; a peak of 0 was not measured. */
public record Bandwidth(long size, long messages, double peakRate, double averageRate) {
    public double peakBytesPerSecond() {
        return peakRate * size;
    }

    public double averageBytesPerSecond() {
        return averageRate * size;
    }
}
