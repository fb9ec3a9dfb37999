package io.verbs4j.perf.link;

import io.verbs4j.MemoryRegion;

/** One queue pair's part of a region. */
public record Slot(MemoryRegion region, long offset) {}
