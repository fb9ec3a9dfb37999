package io.verbs4j.perf.host;

import java.nio.file.Path;
import java.util.Set;
import java.util.function.Consumer;

/** Things about the host that spoil a measurement without failing it. */
public final class HostConditions {
    private static final Set<String> SLOW_CLOCKS = Set.of("hpet", "acpi_pm", "jiffies", "refined-jiffies", "pit");

    private final Path sys;
    private final long throttledBefore;

    /** Starts watching; {@code sys} is where sysfs is mounted. */
    public HostConditions(Path sys) {
        this.sys = sys;
        throttledBefore = throttledPeriods();
    }

    public void report(Consumer<String> warnings) {
        String clock = Linux.read(sys.resolve("devices/system/clocksource/clocksource0/current_clocksource"));
        if (SLOW_CLOCKS.contains(clock)) {
            warnings.accept("The kernel's clock source is " + clock + ", which is slow to read and inflates latency."
                    + " Use tsc where the machine allows it.");
        }
        long throttled = throttledPeriods() - throttledBefore;
        if (throttled > 0) {
            warnings.accept("The container's CPU limit paused us in " + throttled + " period(s), which may have spoiled"
                    + " the figures. Allow a whole core for each thread, and one more.");
        }
    }

    private long throttledPeriods() {
        String counters = Linux.read(sys.resolve("fs/cgroup/cpu.stat")) + "\n"
                + Linux.read(sys.resolve("fs/cgroup/cpu/cpu.stat"));
        for (String line : counters.split("\n", -1)) {
            if (line.startsWith("nr_throttled ")) {
                return Long.parseLong(line.substring(line.indexOf(' ') + 1));
            }
        }
        return 0;
    }
}
