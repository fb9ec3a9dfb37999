package io.verbs4j.perf.verify;

import org.jspecify.annotations.Nullable;

/**
 * A rail's bandwidths under load in Gb/s, and its median latencies in microseconds. A check that failed or never ran has
 * null. The client posted the requests of the first four figures, and the server those of the last two.
 */
public record Figures(
        @Nullable Double writeGbps,
        @Nullable Double readGbps,
        @Nullable Double writeUsec,
        @Nullable Double readUsec,
        @Nullable Double reverseWriteGbps,
        @Nullable Double reverseReadGbps) {}
