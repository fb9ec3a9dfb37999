package io.verbs4j;

import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What limits the memory that a process may pin, from the text of its /proc and cgroup files. */
record LockedMemory(String limits, String status, String cgroupLimit) {
    private static final int CAP_IPC_LOCK = 14;

    static LockedMemory ofThisProcess() {
        return new LockedMemory(
                SystemFiles.text(Path.of("/proc/self/limits")),
                SystemFiles.text(Path.of("/proc/self/status")),
                SystemFiles.text(Path.of("/sys/fs/cgroup/memory.max")));
    }

    String advice() {
        String limit = field(limits, "Max locked memory\\s+(\\S+)", "unknown");
        // The effective set counts: a container that is not root is granted the capability but lacks it here.
        long effective = Long.parseUnsignedLong(field(status, "CapEff:\\s+(\\p{XDigit}{1,16})", "0"), 16);
        boolean exempt = (effective >>> CAP_IPC_LOCK & 1) == 1;
        String facts = "The locked-memory limit is " + bytes(limit) + ", " + field(status, "VmPin:\\s+(\\d+)", "0")
                + " KiB are pinned already, CAP_IPC_LOCK is " + (exempt ? "" : "not ") + "effective"
                + (cgroupLimit.isEmpty() ? "" : ", and the cgroup's memory limit is " + bytes(cgroupLimit)) + ". ";
        if (exempt || limit.equals("unlimited")) {
            return facts
                    + "So that limit is not the cause: ask for less, or check free memory and the device's limits.";
        }
        return facts + "Raise the limit: 'ulimit -l unlimited' on a host, '--ulimit memlock=-1' in Docker, or in"
                + " Kubernetes the IPC_LOCK capability for a container that runs as root.";
    }

    private static String bytes(String amount) {
        return amount.matches("\\d+") ? amount + " bytes" : amount.replace("max", "unlimited");
    }

    private static String field(String text, String pattern, String absent) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        return matcher.find() ? matcher.group(1) : absent;
    }
}
