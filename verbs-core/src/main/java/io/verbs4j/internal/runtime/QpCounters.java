package io.verbs4j.internal.runtime;

/** One queue pair's count of receives, whose completions may carry data. */
public record QpCounters(int queuePairNumber, InFlightCounter receives) {}
