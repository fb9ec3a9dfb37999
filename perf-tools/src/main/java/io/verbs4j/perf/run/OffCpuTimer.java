package io.verbs4j.perf.run;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Finds for how much of an interval a thread was not running. A default run can be over in 200 µs, so nothing but the
 * two clock readings lies at each end; any other work there would count as time on a core, and hide a preemption.
 */
final class OffCpuTimer {
    private static final int TIMESPEC_WORDS = 2;

    private final MemorySegment cpuTimes = Arena.ofAuto().allocate(JAVA_LONG, 2 * TIMESPEC_WORDS);
    private final long cpuAtStart = cpuTimes.address();
    private final long cpuAtEnd = cpuAtStart + TIMESPEC_WORDS * Long.BYTES;
    private long start;
    private long end;

    void start() {
        Linux.readThreadCpuTime(cpuAtStart);
        start = System.nanoTime();
    }

    void stop() {
        end = System.nanoTime();
        Linux.readThreadCpuTime(cpuAtEnd);
    }

    double share() {
        long[] words = cpuTimes.toArray(JAVA_LONG);
        long used = (words[2] - words[0]) * 1_000_000_000 + words[3] - words[1];
        return 1 - (double) used / Math.max(1, end - start);
    }
}
