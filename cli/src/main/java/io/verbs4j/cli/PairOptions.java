package io.verbs4j.cli;

import io.verbs4j.GpuVendor;
import io.verbs4j.check.verify.Criteria;
import io.verbs4j.check.verify.LocalHost;
import io.verbs4j.check.verify.MemoryChoice;
import io.verbs4j.check.verify.Traffic;
import io.verbs4j.perf.options.ToolCommand;
import io.verbs4j.perf.plan.Link;
import io.verbs4j.tools.support.ToolException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that {@code verify} and {@code fabric} share. */
final class PairOptions {
    private static final String CLOSEST_GPU = "closest";

    @Option(
            names = {"-p", "--port"},
            paramLabel = "N",
            description = "TCP port (default: 18515)")
    int port = 18515;

    @Mixin
    DeviceOptions devices = new DeviceOptions();

    @Mixin
    RailOptions rails = new RailOptions();

    @Mixin
    JudgingOptions judging = new JudgingOptions();

    @Option(names = "--load-busy", description = "Load and judge a port even if a job is using it")
    boolean loadBusy;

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
            description = "Use the memory of this NVIDIA GPU, or of the one 'closest' to each rail")
    @Nullable
    String nvidiaGpu;

    @Option(names = "--use_rocm", paramLabel = "N", description = "The same for an AMD GPU")
    @Nullable
    String amdGpu;

    @Mixin
    PathOptions path = new PathOptions();

    @Option(
            names = {"-m", "--mtu"},
            paramLabel = "BYTES",
            description = "Largest MTU to use")
    @Nullable
    Integer mtu;

    @Option(
            names = {"-q", "--qp"},
            paramLabel = "N",
            description = "Queue pairs on each rail (default: 4; 16 on a bond)")
    @Nullable
    Integer queuePairs;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            description = "Message size, such as 4096, 64K or 1M (default: 64K)")
    @Nullable
    String size;

    @Mixin
    TokenOption token = new TokenOption();

    static void require(boolean holds, String option, String range) {
        if (!holds) {
            throw new ToolException(option + " takes " + range + ". Correct it, or drop it.");
        }
    }

    static int requirePort(int port, String option) {
        require(port >= 1 && port <= 65535, option, "a number from 1 to 65535");
        return port;
    }

    int port() {
        return requirePort(port, "--port");
    }

    LocalHost.Options options() {
        require(
                percent == null || (percent > 0 && percent <= 100),
                "--min-rate-percent",
                "a number above 0, up to 100");
        require(gigabits == null || (gigabits > 0 && gigabits <= 1e6), "--min-gbps", "a number above 0");
        require(seconds == null || (seconds >= 1 && seconds <= 3600), "--seconds", "a number from 1 to 3600");

        MemoryChoice memory = memory();
        Criteria criteria = new Criteria(
                percent == null ? 0 : percent,
                gigabits == null ? 0 : gigabits,
                seconds == null ? 0 : seconds,
                rails.count(),
                !(memory instanceof MemoryChoice.Host),
                judging.strict,
                loadBusy);
        return new LocalHost.Options(criteria, traffic(), path.gidIndex(), devices.selection(), memory);
    }

    private Traffic traffic() {
        require(mtu == null || Link.MTUS.contains(mtu), "-m", "256, 512, 1024, 2048 or 4096");
        require(
                queuePairs == null || (queuePairs >= 1 && queuePairs <= Traffic.MAX_QUEUE_PAIRS),
                "-q",
                "a number from 1 to " + Traffic.MAX_QUEUE_PAIRS);
        int bytes = size == null ? 0 : ToolCommand.parseSize(size, Traffic.MAX_SIZE);
        return path.traffic(mtu == null ? 0 : mtu, queuePairs == null ? 0 : queuePairs, bytes);
    }

    private MemoryChoice memory() {
        String gpu = nvidiaGpu != null ? nvidiaGpu : amdGpu;
        if (gpu == null) {
            return new MemoryChoice.Host();
        }
        if (nvidiaGpu != null && amdGpu != null) {
            throw new ToolException("--use_cuda and --use_rocm do not go together. Run once with each.");
        }
        require(
                gpu.matches("[0-9]{1,3}|" + CLOSEST_GPU),
                amdGpu == null ? "--use_cuda" : "--use_rocm",
                "a GPU's number, or 'closest'");
        GpuVendor vendor = amdGpu == null ? GpuVendor.NVIDIA : GpuVendor.AMD;
        return gpu.equals(CLOSEST_GPU)
                ? new MemoryChoice.ClosestGpu(vendor)
                : new MemoryChoice.OneGpu(vendor, Integer.parseInt(gpu));
    }
}
