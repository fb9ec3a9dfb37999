package io.verbs4j;

import io.verbs4j.internal.runtime.SystemFiles;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What limits the memory that this process may pin, at one moment. Immutable. */
public final class LockedMemory {
    private static final int CAP_IPC_LOCK = 14;

    private final String limit;
    private final String status;
    private final String cgroupLimit;

    /** The kernel honours the capability only in the initial user namespace, so not in a rootless container. */
    private final boolean inUserNamespace;

    /** From the text of the process's /proc and cgroup files. */
    LockedMemory(String limits, String status, String uidMap, String cgroupLimit) {
        inUserNamespace = !uidMap.isEmpty() && !uidMap.matches("\\s*0\\s+0\\s+4294967295\\s*");
        limit = field(limits, "Max locked memory\\s+(\\S+)", "unknown");
        this.status = status;
        this.cgroupLimit = cgroupLimit;
    }

    /** {@return the limits in force now} */
    public static LockedMemory ofThisProcess() {
        return new LockedMemory(
                SystemFiles.text(Path.of("/proc/self/limits")),
                SystemFiles.text(Path.of("/proc/self/status")),
                SystemFiles.text(Path.of("/proc/self/uid_map")),
                SystemFiles.text(Path.of("/sys/fs/cgroup/memory.max")));
    }

    /** {@return the most bytes that may be pinned; empty if there is no limit, or {@code CAP_IPC_LOCK} lifts it} */
    public OptionalLong limit() {
        return isLifted() || !limit.matches("\\d{1,18}")
                ? OptionalLong.empty()
                : OptionalLong.of(Long.parseLong(limit));
    }

    /** {@return for people: the limit, what is pinned, the capability, the cgroup's limit, and how to lift the limit} */
    public String describe() {
        String facts = "The locked-memory limit is " + bytes(limit) + ", " + field(status, "VmPin:\\s+(\\d+)", "0")
                + " KiB are pinned already, CAP_IPC_LOCK is " + (isLifted() ? "" : "not ") + "effective"
                + (cgroupLimit.isEmpty() ? "" : ", and the cgroup's memory limit is " + bytes(cgroupLimit)) + ".";
        if (limit().isEmpty()) {
            return facts;
        }
        if (inUserNamespace) {
            return facts
                    + " That capability does nothing in a user namespace, such as a rootless container's. Raise the"
                    + " limit of the user who starts the container, in /etc/security/limits.conf or with LimitMEMLOCK in"
                    + " systemd, and pass '--ulimit memlock=-1'.";
        }
        // A container that is not root is granted the capability, but lacks it in the effective set.
        return facts + (has("CapBnd") ? " Granting that capability helps only a process that runs as root." : "")
                + " Raise the limit: 'ulimit -l unlimited' on a host, '--ulimit memlock=-1' in Docker, or in"
                + " Kubernetes the IPC_LOCK capability for a container that runs as root.";
    }

    /** For memory that could not be pinned. */
    String advice() {
        return describe()
                + (limit().isEmpty()
                        ? " So that limit is not the cause: ask for less, or check free memory and the device's limits."
                        : "");
    }

    private boolean isLifted() {
        return has("CapEff") && !inUserNamespace;
    }

    private boolean has(String set) {
        return (Long.parseUnsignedLong(field(status, set + ":\\s+(\\p{XDigit}{1,16})", "0"), 16) >>> CAP_IPC_LOCK & 1)
                == 1;
    }

    private static String bytes(String amount) {
        return amount.matches("\\d+") ? amount + " bytes" : amount.replace("max", "unlimited");
    }

    private static String field(String text, String pattern, String absent) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        return matcher.find() ? matcher.group(1) : absent;
    }

    @Override
    public String toString() {
        return describe();
    }
}
