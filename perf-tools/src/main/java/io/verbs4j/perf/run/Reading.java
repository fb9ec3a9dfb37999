package io.verbs4j.perf.run;

import io.verbs4j.perf.host.Linux;
import java.nio.file.Path;
import java.util.OptionalDouble;

/** The loops' counts and the clocks at one moment, or the difference of two such readings. */
public record Reading(long nanos, long completed, long arrived, long busyTicks, long allTicks) {
    private static final int IDLE_COLUMN = 4;
    private static final int LAST_COLUMN = 8;

    static Reading of(Loop[] loops) {
        long completed = 0;
        long arrived = 0;
        for (Loop loop : loops) {
            completed += loop.progress();
            arrived += loop.arrivalsInAll();
        }
        return new Reading(System.nanoTime(), completed, arrived, 0, 0);
    }

    /** Adds the time that all the machine's CPUs have spent. */
    Reading withCpuTime() {
        String[] columns = Linux.read(Path.of("/proc/stat")).split("\\s+", LAST_COLUMN + 2);
        long all = 0;
        long idle = 0;
        for (int column = 1; column <= LAST_COLUMN && column < columns.length; column++) {
            all += Long.parseLong(columns[column]);
            idle += column == IDLE_COLUMN ? Long.parseLong(columns[column]) : 0;
        }
        return new Reading(nanos, completed, arrived, all - idle, all);
    }

    Reading since(Reading earlier) {
        return new Reading(
                nanos - earlier.nanos,
                completed - earlier.completed,
                arrived - earlier.arrived,
                busyTicks - earlier.busyTicks,
                allTicks - earlier.allTicks);
    }

    long messages() {
        return completed + arrived;
    }

    public double perSecond(long count) {
        return count * 1e9 / nanos;
    }

    public OptionalDouble cpuPercent() {
        return allTicks > 0 ? OptionalDouble.of(100.0 * busyTicks / allTicks) : OptionalDouble.empty();
    }
}
