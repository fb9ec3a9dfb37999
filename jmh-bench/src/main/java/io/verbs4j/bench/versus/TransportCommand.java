package io.verbs4j.bench.versus;

import io.verbs4j.bench.support.Built;
import io.verbs4j.bench.transport.Workload;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Compares the transport with raw verbs, with C perftest and with JUCX. */
@Command(name = "transport", description = "Measures verbs-transport beside its rivals. Run it through scripts/bench.")
public final class TransportCommand implements Callable<Integer> {
    private static final double GIGABITS_PER_READ = (1 << 20) * 8 / 1e9;
    private static final String RESULT = "result ";

    @Option(names = "--device", paramLabel = "NAME", description = "The RDMA device (default: ${DEFAULT-VALUE})")
    String device = "mlx5_0";

    @Option(
            names = "--pairs",
            paramLabel = "N",
            description = "Pairs of runs for each ratio (default: ${DEFAULT-VALUE})")
    int pairs = 5;

    @Option(
            names = "--ucx",
            paramLabel = "DIRECTORY",
            description = "Where UCX 1.18's libraries are; without it JUCX is left out")
    @Nullable
    Path ucx;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Print this help")
    boolean help;

    @Override
    public Integer call() throws IOException, InterruptedException {
        // These variables concern only the rig. Its NIC would otherwise sleep when idle, and it cannot copy reads
        // at the link's rate.
        Map<String, String> moving = Map.of("MLX5RIG_SPIN", "1", "MLX5RIG_MODE", "move");
        Map<String, String> paced = Map.of("MLX5RIG_SPIN", "1", "MLX5RIG_MODE", "sink");
        Contender perftest = new Contender(false, new Target(device, -1, false, false), Map.of("MLX5RIG_MODE", "sink"));
        compare(
                "64-byte messages a second, against raw verbs",
                () -> run("messages", moving)[0],
                () -> run("raw-messages", moving)[0]);
        compare(
                "Gb/s of 1 MiB reads, against ib_read_bw",
                () -> run("reads", paced)[0] * GIGABITS_PER_READ,
                () -> perftest.run("ib_read_bw -s 1048576 -n 100000 --report_gbits")
                        .cell(3));
        if (ucx != null) {
            Map<String, String> jucx = new HashMap<>(moving);
            jucx.putAll(Map.of(
                    "LD_LIBRARY_PATH",
                    ucx.toString(),
                    "UCX_TLS",
                    "rc_verbs,ud_verbs",
                    "UCX_NET_DEVICES",
                    device + ":1",
                    "UCX_ERROR_SIGNALS",
                    "",
                    "UCX_MEM_EVENTS",
                    "n",
                    "UCX_SOCKADDR_TLS_PRIORITY",
                    "tcp"));
            compare(
                    "64-byte messages a second, against JUCX",
                    () -> run("messages", moving)[0],
                    () -> run("jucx-messages", jucx)[0]);
            compare(
                    "Round trips a second, against JUCX",
                    () -> run("round-trips", moving)[0],
                    () -> run("jucx-round-trips", jucx)[0]);
        }
        System.out.printf(
                Locale.ROOT,
                "Bytes allocated: %.2f for each message, %.2f if the poller never sleeps, and %.2f for each round trip%n",
                run("messages", moving)[1],
                run("messages-without-sleep", moving)[1],
                run("round-trips", moving)[1]);
        double[] idle = run("idle", Map.of());
        System.out.printf(
                Locale.ROOT,
                "Each of 1000 idle endpoints: %.1f KiB of heap and %.1f KiB outside it; all together %.2f%% of a core%n",
                idle[0] / 1024,
                idle[1] / 1024,
                idle[2] * 100);
        return 0;
    }

    private void compare(String subject, Trials.Trial<Double> ours, Trials.Trial<Double> theirs)
            throws IOException, InterruptedException {
        List<Trials.Pair<Double>> results = new Trials(pairs)
                .alternate(ours, theirs).stream()
                        .sorted(Comparator.comparingDouble(TransportCommand::ratio))
                        .toList();
        Trials.Pair<Double> median = results.get(results.size() / 2);
        System.out.printf(
                Locale.ROOT,
                "%s: %.2f (%.2f to %.2f); in the median pair %.0f and %.0f%n",
                subject,
                ratio(median),
                ratio(results.getFirst()),
                ratio(results.getLast()),
                median.ours(),
                median.theirs());
    }

    private static double ratio(Trials.Pair<Double> pair) {
        return pair.ours() / pair.theirs();
    }

    private double[] run(String workload, Map<String, String> environment) throws IOException, InterruptedException {
        List<String> command = List.of(
                Contender.JAVA,
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-Xms256m",
                "-Xmx256m",
                "-XX:+AlwaysPreTouch",
                "-cp",
                Built.benchmarksJar() + File.pathSeparator + Built.baseline("jucx.jar"),
                Workload.class.getName(),
                workload,
                device);
        try (Child child = new Child(command, environment)) {
            return child.finish()
                    .lines()
                    .filter(line -> line.startsWith(RESULT))
                    .flatMap(line -> Stream.of(line.substring(RESULT.length()).split(" ")))
                    .mapToDouble(Double::parseDouble)
                    .toArray();
        }
    }
}
