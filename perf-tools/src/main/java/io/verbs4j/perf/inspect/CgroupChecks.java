package io.verbs4j.perf.inspect;

import io.verbs4j.perf.host.Linux;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The limits of the cgroup at this directory, which in a container is its own. Only cgroup v2 is read. */
record CgroupChecks(Path cgroup) {
    private static final String CHECK = "cgroup";
    private static final long LEAST_MEMORY = 256L << 20;
    private static final int LEAST_OBJECTS = 64;

    /** On a host, the process's own group lies further down. */
    static CgroupChecks ofThisProcess(Path sys) {
        Matcher group = Pattern.compile("(?m)^0::/(.*)$").matcher(Linux.read(Path.of("/proc/self/cgroup")));
        Path root = sys.resolve("fs/cgroup");
        Path own = group.find() ? root.resolve(group.group(1)) : root;
        return new CgroupChecks(Files.isDirectory(own) ? own : root);
    }

    List<Finding> run() {
        if (!Files.exists(cgroup.resolve("cgroup.controllers"))) {
            return List.of(Finding.warn(CHECK, "No cgroup v2 is mounted here, so its limits were not checked."));
        }
        List<Finding> findings = new ArrayList<>();
        String memory = Linux.read(cgroup.resolve("memory.max"));
        if (memory.matches("[0-9]{1,18}") && Long.parseLong(memory) < LEAST_MEMORY) {
            findings.add(Finding.warn(
                    CHECK,
                    "The memory limit is " + memory
                            + " bytes, and pinned buffers count against it. Allow 256 MiB or more."));
        }
        Matcher cpu = Pattern.compile("([0-9]{1,18}) ([0-9]{1,18})").matcher(Linux.read(cgroup.resolve("cpu.max")));
        if (cpu.matches() && Long.parseLong(cpu.group(1)) < 2 * Long.parseLong(cpu.group(2))) {
            findings.add(
                    Finding.warn(
                            CHECK,
                            "The CPU limit is below two cores, so polling will be throttled and figures read low. Raise or remove it."));
        }
        for (String line : Linux.read(cgroup.resolve("rdma.max")).lines().toList()) {
            Matcher limits =
                    Pattern.compile("hca_(handle|object)=([0-9]{1,18})").matcher(line);
            while (limits.find()) {
                if (Long.parseLong(limits.group(2)) < (limits.group(1).equals("handle") ? 2 : LEAST_OBJECTS)) {
                    findings.add(Finding.fail(
                            CHECK, "The rdma controller allows too little: '" + line + "'. Raise it in rdma.max."));
                    break;
                }
            }
        }
        return findings.isEmpty()
                ? List.of(Finding.pass(CHECK, "No memory, CPU or rdma limit is in the way."))
                : findings;
    }
}
