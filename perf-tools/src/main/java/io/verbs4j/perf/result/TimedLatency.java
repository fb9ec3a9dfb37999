package io.verbs4j.perf.result;

/** The row of a latency test that was bounded by time. */
public record TimedLatency(int size, long iterations, double meanMicros, double perSecond) {}
