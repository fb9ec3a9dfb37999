package io.verbs4j.perf.verify;

import org.jspecify.annotations.Nullable;

/** A rail's bandwidths in Gb/s, and its median latencies in microseconds. A check that failed or never ran has null. */
public record Figures(
        @Nullable Double writeGbps,
        @Nullable Double readGbps,
        @Nullable Double writeUsec,
        @Nullable Double readUsec) {}
