package io.verbs4j.perf.host;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the control group (cgroup) that limits this process. In every method, {@code sys} is where sysfs is mounted. */
public final class Cgroup {
    private static final String THROTTLED = "nr_throttled ";

    private Cgroup() {}

    /**
     * Returns the cgroup v2 directory of this process. A container usually has its own cgroup at the mount point. On a
     * host, it is the subdirectory that /proc/self/cgroup names.
     */
    public static Path ofThisProcess(Path sys) {
        Matcher entry = Pattern.compile("(?m)^0::/(.*)$").matcher(Linux.read(Path.of("/proc/self/cgroup")));
        Path mount = mountPoint(sys);
        Path own = entry.find() ? mount.resolve(entry.group(1)) : mount;
        return Files.isDirectory(own) ? own : mount;
    }

    /**
     * Returns in how many periods the CPU quota has throttled the container, under cgroup v2 or v1. It reads the mount
     * point, which covers the whole container even if this process is in a cgroup further down.
     */
    static long throttledPeriods(Path sys) {
        Path mount = mountPoint(sys);
        String counters = Linux.read(mount.resolve("cpu.stat")) + "\n" + Linux.read(mount.resolve("cpu/cpu.stat"));
        for (String line : counters.split("\n", -1)) {
            if (line.startsWith(THROTTLED)) {
                return Long.parseLong(line.substring(THROTTLED.length()));
            }
        }
        return 0;
    }

    private static Path mountPoint(Path sys) {
        return sys.resolve("fs/cgroup");
    }
}
