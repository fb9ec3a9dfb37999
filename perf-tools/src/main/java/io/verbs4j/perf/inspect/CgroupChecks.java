package io.verbs4j.perf.inspect;

import io.verbs4j.perf.host.Linux;
import io.verbs4j.perf.result.Finding;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks the limits of the memory, CPU and rdma controllers, under cgroup v2 or v1.
 *
 * @param hierarchies for each, the directory of this process's cgroup, and then those above it
 */
record CgroupChecks(List<List<Path>> hierarchies) {
    private static final String CHECK = "cgroup";
    private static final long MIN_MEMORY_BYTES = 256L << 20;
    private static final int MIN_HCA_HANDLES = 2;
    private static final int MIN_HCA_OBJECTS = 64;

    List<Finding> run() {
        List<Finding> findings = new ArrayList<>();
        for (List<Path> cgroups : hierarchies) {
            for (Path cgroup : cgroups) {
                String origin = cgroup.equals(cgroups.getFirst()) ? "" : " It is inherited from " + cgroup + ".";
                limitsOf(cgroup)
                        .forEach(limit -> findings.add(new Finding(limit.status(), CHECK, limit.detail() + origin)));
            }
        }
        return findings.isEmpty()
                ? List.of(Finding.pass(CHECK, "No memory, CPU or rdma limit that is visible here is in the way."))
                : findings;
    }

    private static List<Finding> limitsOf(Path cgroup) {
        List<Finding> findings = new ArrayList<>();
        OptionalLong memory = Stream.of("memory.max", "memory.limit_in_bytes")
                .flatMapToLong(file -> Linux.readNumber(cgroup.resolve(file)).stream())
                .min();
        if (memory.isPresent() && memory.getAsLong() < MIN_MEMORY_BYTES) {
            findings.add(Finding.warn(
                    CHECK,
                    "The memory limit is " + memory.getAsLong()
                            + " bytes, and pinned buffers count against it. Allow 256 MiB or more."));
        }
        // The ratio of the quota to the period is the number of cores allowed. Cgroup v1 has a file for each.
        String quotaAndPeriod = Stream.of("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
                .map(file -> Linux.read(cgroup.resolve(file)))
                .collect(Collectors.joining(" "))
                .strip();
        Matcher cpu = Pattern.compile("([0-9]{1,18}) ([0-9]{1,18})").matcher(quotaAndPeriod);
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
        return findings;
    }
}
