package io.verbs4j.bench.versus;

import io.verbs4j.bench.support.Built;
import io.verbs4j.bench.transport.Workload;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Compares the transport with raw verbs, with C perftest and with JUCX. */
@Command(name = "transport", description = "Measures verbs-transport beside its rivals. Run it through scripts/bench.")
public final class TransportCommand implements Callable<Integer> {
    @Option(names = "--device", paramLabel = "NAME", description = "The RDMA device (default: ${DEFAULT-VALUE})")
    String device = "mlx5_0";

    @Option(
            names = "--ucx",
            paramLabel = "DIRECTORY",
            description = "Where UCX 1.18's libraries are; without it JUCX is left out")
    @Nullable
    Path ucx;

    @Mixin
    RowOptions rows = new RowOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Map<String, String> stepped = Built.steppedRig();
        compareMessages(stepped);
        compareStreams(stepped);
        if (rows.includes("Bytes allocated")) {
            System.out.printf(
                    Locale.ROOT,
                    "Bytes allocated: %.3f for each message, and %.3f for each round trip%n",
                    run("messages", stepped)[1],
                    run("round-trips", stepped)[1]);
        }
        for (int count : new int[] {1000, 5000}) {
            if (rows.includes("idle endpoints")) {
                double[] idle = run("idle-" + count, Map.of());
                System.out.printf(
                        Locale.ROOT,
                        "Each of %d idle endpoints: %.1f KiB of heap and %.1f KiB outside it; all together %.2f%% of a core%n",
                        count,
                        idle[0] / 1024,
                        idle[1] / 1024,
                        idle[2] * 100);
            }
        }
        return 0;
    }

    private void compareMessages(Map<String, String> stepped) throws IOException, InterruptedException {
        compare(
                "64-byte messages a second, against raw verbs",
                () -> run("messages", stepped)[0],
                () -> run("raw-messages", stepped)[0]);
        if (ucx == null) {
            return;
        }
        Map<String, String> jucx = with(
                stepped,
                Map.of(
                        "LD_PRELOAD", Built.rigLibrary().toString(),
                        "LD_LIBRARY_PATH", ucx.toString(),
                        "UCX_TLS", "rc_mlx5,ud_verbs",
                        "UCX_NET_DEVICES", device + ":1",
                        "UCX_ERROR_SIGNALS", "",
                        "UCX_MEM_EVENTS", "n",
                        "UCX_SOCKADDR_TLS_PRIORITY", "tcp"));
        for (String driven : List.of("", "driven-")) {
            String how = driven.isEmpty() ? "" : " on the caller's thread";
            compare(
                    "64-byte messages a second" + how + ", against JUCX",
                    () -> run(driven + "messages", stepped)[0],
                    () -> run("jucx-messages", jucx)[0]);
            compare(
                    "Round trips a second" + how + ", against JUCX",
                    () -> run(driven + "round-trips", stepped)[0],
                    () -> run("jucx-round-trips", jucx)[0]);
        }
    }

    private void compareStreams(Map<String, String> stepped) throws IOException, InterruptedException {
        Map<String, String> delayed = with(stepped, Map.of("MLX5RIG_RTT_NS", "10000"));
        compare(
                "Gb/s of a copied stream with a round trip of 10 us, against none",
                () -> run("copied-stream", delayed)[0] * gigabitsOf(64 << 10),
                () -> run("copied-stream", stepped)[0] * gigabitsOf(64 << 10));
        compare(
                "Gb/s of pooled 256 KiB messages with that delay, against ib_read_bw",
                () -> run("pooled-stream", delayed)[0] * gigabitsOf(256 << 10),
                () -> readBandwidth(256 << 10, 50_000, delayed));
        // The rig cannot copy at the link's rate, so here it keeps the link's pace and copies nothing.
        Map<String, String> paced = with(stepped, Map.of("MLX5RIG_MODE", "sink"));
        compare(
                "Gb/s of 1 MiB reads at the link's pace, against ib_read_bw",
                () -> run("reads", paced)[0] * gigabitsOf(1 << 20),
                () -> readBandwidth(1 << 20, 100_000, paced));
    }

    private double readBandwidth(int bytes, int count, Map<String, String> environment)
            throws IOException, InterruptedException {
        return new Contender(false, new Target(device, -1, false, false, false), environment)
                .run("ib_read_bw -s " + bytes + " -n " + count + " --report_gbits")
                .cell(3);
    }

    private static double gigabitsOf(int bytes) {
        return bytes * 8 / 1e9;
    }

    private static Map<String, String> with(Map<String, String> environment, Map<String, String> changes) {
        Map<String, String> changed = new HashMap<>(environment);
        changed.putAll(changes);
        return changed;
    }

    private void compare(String subject, Trials.Trial<Double> ours, Trials.Trial<Double> theirs)
            throws IOException, InterruptedException {
        if (rows.includes(subject)) {
            Trials.print(subject, new Trials(rows.pairs).alternate(ours, theirs));
        }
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
            return child.figures();
        }
    }
}
