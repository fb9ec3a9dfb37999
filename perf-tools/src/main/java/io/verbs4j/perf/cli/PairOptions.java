package io.verbs4j.perf.cli;

import io.verbs4j.perf.host.Linux;
import io.verbs4j.perf.support.ToolException;
import io.verbs4j.perf.verify.Criteria;
import io.verbs4j.perf.verify.MemoryChoice;
import io.verbs4j.perf.verify.Rail;
import io.verbs4j.perf.verify.Verifier;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that {@code verify} and {@code fabric} share. */
final class PairOptions {
    private static final String CLOSEST_GPU = "closest";

    @Option(
            names = {"-p", "--port"},
            paramLabel = "N",
            description = "TCP port (default: 18515)")
    int port = 18515;

    @Option(
            names = {"-d", "--devices"},
            paramLabel = "NAME",
            split = ",",
            description = "Test only these devices of this host")
    List<String> devices = new ArrayList<>();

    @Option(names = "--rails", paramLabel = "N", description = "Fail if a pair shares fewer rails")
    int rails;

    @Option(
            names = "--ignore-subnets",
            description = "Pair ports in their order, for a fabric that routes between subnets")
    boolean ignoreSubnets;

    @Option(
            names = "--min-rate-percent",
            paramLabel = "N",
            description =
                    "Pass mark, as a share of the link's rate (default: 90; 75 for GPU memory; less for a small MTU)")
    @Nullable
    Double percent;

    @Option(names = "--min-gbps", paramLabel = "N", description = "Pass mark in Gb/s, in place of that default")
    @Nullable
    Double gigabits;

    @Option(names = "--seconds", paramLabel = "N", description = "Length of each bandwidth test (default: 2)")
    @Nullable
    Integer seconds;

    @Option(
            names = "--use_cuda",
            paramLabel = "N",
            description = "Use the memory of this GPU, or of the one 'closest' to each rail")
    @Nullable
    String gpu;

    static void require(boolean holds, String option, String range) {
        if (!holds) {
            throw new ToolException(option + " takes " + range + ". Correct it, or drop it.");
        }
    }

    int port() {
        require(port >= 1 && port <= 65535, "--port", "a number from 1 to 65535");
        return port;
    }

    Verifier verifier() {
        require(
                percent == null || (percent > 0 && percent <= 100),
                "--min-rate-percent",
                "a number above 0, up to 100");
        require(gigabits == null || (gigabits > 0 && gigabits <= 1e6), "--min-gbps", "a number above 0");
        require(seconds == null || (seconds >= 1 && seconds <= 3600), "--seconds", "a number from 1 to 3600");
        require(rails >= 0 && rails <= Rail.MAX_RAILS, "--rails", "a number up to " + Rail.MAX_RAILS);
        require(gpu == null || gpu.matches("[0-9]{1,3}|" + CLOSEST_GPU), "--use_cuda", "a GPU's number, or 'closest'");
        Criteria criteria = new Criteria(
                percent == null ? 0 : percent,
                gigabits == null ? 0 : gigabits,
                seconds == null ? 0 : seconds,
                rails,
                gpu != null,
                ignoreSubnets);
        return new Verifier(criteria, devices, memory(), Linux.SYSFS);
    }

    private MemoryChoice memory() {
        if (gpu == null) {
            return new MemoryChoice.Host();
        }
        return gpu.equals(CLOSEST_GPU) ? new MemoryChoice.ClosestGpu() : new MemoryChoice.OneGpu(Integer.parseInt(gpu));
    }
}
