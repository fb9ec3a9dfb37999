package io.verbs4j.perf.cli;

import io.verbs4j.perf.net.Token;
import io.verbs4j.perf.support.ToolException;
import io.verbs4j.perf.verify.Criteria;
import io.verbs4j.perf.verify.LocalHost;
import io.verbs4j.perf.verify.MemoryChoice;
import io.verbs4j.perf.verify.Traffic;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

    @Option(names = "--ignore-subnets", description = "Has no effect, since rails are found by trying them")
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

    @Option(names = "--tclass", paramLabel = "N", description = "Traffic class, which on RoCE is four times the DSCP")
    int trafficClass;

    @Option(
            names = {"-S", "--sl"},
            paramLabel = "N",
            description = "Service level")
    int serviceLevel;

    @Option(names = "--pkey_index", paramLabel = "N", description = "Slot of the partition key")
    int partitionKeyIndex;

    @Option(
            names = {"-x", "--gid-index"},
            paramLabel = "N",
            description = "GID index on this host (default: one that gets an answer)")
    @Nullable
    Integer gidIndex;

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

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            description = "Admit only peers that hold the secret in this file")
    @Nullable
    Path tokenFile;

    @Nullable
    Token token() {
        return tokenFile == null ? null : Token.read(tokenFile);
    }

    static void require(boolean holds, String option, String range) {
        if (!holds) {
            throw new ToolException(option + " takes " + range + ". Correct it, or drop it.");
        }
    }

    int port() {
        require(port >= 1 && port <= 65535, "--port", "a number from 1 to 65535");
        return port;
    }

    LocalHost.Options options() {
        require(
                percent == null || (percent > 0 && percent <= 100),
                "--min-rate-percent",
                "a number above 0, up to 100");
        require(gigabits == null || (gigabits > 0 && gigabits <= 1e6), "--min-gbps", "a number above 0");
        require(seconds == null || (seconds >= 1 && seconds <= 3600), "--seconds", "a number from 1 to 3600");
        require(gidIndex == null || (gidIndex >= 0 && gidIndex <= 255), "-x", "a number from 0 to 255");
        require(gpu == null || gpu.matches("[0-9]{1,3}|" + CLOSEST_GPU), "--use_cuda", "a GPU's number, or 'closest'");
        Criteria criteria = new Criteria(
                percent == null ? 0 : percent,
                gigabits == null ? 0 : gigabits,
                seconds == null ? 0 : seconds,
                rails.count(),
                gpu != null);
        return new LocalHost.Options(
                criteria, traffic(), gidIndex == null ? -1 : gidIndex, devices.selection(), memory());
    }

    private Traffic traffic() {
        require(trafficClass >= 0 && trafficClass <= 255, "--tclass", "a number from 0 to 255");
        require(serviceLevel >= 0 && serviceLevel <= 15, "--sl", "a number from 0 to 15");
        require(partitionKeyIndex >= 0 && partitionKeyIndex <= 0xffff, "--pkey_index", "a number from 0 to 65535");
        require(mtu == null || Set.of(256, 512, 1024, 2048, 4096).contains(mtu), "-m", "256, 512, 1024, 2048 or 4096");
        require(
                queuePairs == null || (queuePairs >= 1 && queuePairs <= Traffic.MAX_QUEUE_PAIRS),
                "-q",
                "a number from 1 to " + Traffic.MAX_QUEUE_PAIRS);
        int bytes = size == null
                ? 0
                : new Arguments(Map.of(Flag.SIZE, size), List.of()).integer(Flag.SIZE, 1, Traffic.MAX_SIZE, 0);
        return new Traffic(
                trafficClass,
                serviceLevel,
                partitionKeyIndex,
                mtu == null ? 0 : mtu,
                queuePairs == null ? 0 : queuePairs,
                bytes);
    }

    private MemoryChoice memory() {
        if (gpu == null) {
            return new MemoryChoice.Host();
        }
        return gpu.equals(CLOSEST_GPU) ? new MemoryChoice.ClosestGpu() : new MemoryChoice.OneGpu(Integer.parseInt(gpu));
    }
}
