package io.verbs4j.perf.inspect;

import io.verbs4j.perf.host.Linux;
import io.verbs4j.perf.result.Finding;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks the limits of the memory, CPU and rdma controllers. Only cgroup v2 is read.
 *
 * @param cgroup the cgroup's directory
 */
record CgroupChecks(Path cgroup) {
    private static final String CHECK = "cgroup";
    private static final long MIN_MEMORY_BYTES = 256L << 20;
    private static final int MIN_HCA_HANDLES = 2;
    private static final int MIN_HCA_OBJECTS = 64;

    List<Finding> run() {
        if (!Files.exists(cgroup.resolve("cgroup.controllers"))) {
            return List.of(Finding.warn(CHECK, "No cgroup v2 is mounted here, so its limits were not checked."));
        }
        List<Finding> findings = new ArrayList<>();
        OptionalLong memory = Linux.readNumber(cgroup.resolve("memory.max"));
        if (memory.isPresent() && memory.getAsLong() < MIN_MEMORY_BYTES) {
            findings.add(Finding.warn(
                    CHECK,
                    "The memory limit is " + memory.getAsLong()
                            + " bytes, and pinned buffers count against it. Allow 256 MiB or more."));
        }
        // cpu.max holds the quota and the period, whose ratio is the number of cores allowed.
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
                if (Long.parseLong(limits.group(2))
                        < (limits.group(1).equals("handle") ? MIN_HCA_HANDLES : MIN_HCA_OBJECTS)) {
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
