package io.verbs4j.bench.versus;

import io.verbs4j.bench.support.Built;
import io.verbs4j.bench.transport.NettyPeer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Compares Netty over verbs-nio with Netty's epoll over loopback TCP, each in two JVMs. */
@Command(name = "streams", description = "Measures Netty over verbs-nio beside epoll. Run it through scripts/bench.")
public final class StreamsCommand implements Callable<Integer> {
    private static final int RATE = 0;
    private static final int HEAP = 1;
    private static final int CPU = 2;

    @Mixin
    RowOptions rows = new RowOptions();

    private record Load(String kind, int channels, List<String> launcher) {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        compare(new Load("echo", 1, List.of()), Map.of(RATE, "Round trips a second, one channel"));
        compare(
                new Load("echo", 200, List.of()),
                Map.of(CPU, "Nanoseconds of CPU time for each round trip, 200 channels"));
        compare(
                new Load("bulk", 1, List.of()),
                Map.of(RATE, "MiB a second of a bulk stream", HEAP, "Bytes of heap for each MiB received"));
        compare(new Load("registered", 1, List.of()), Map.of(RATE, "MiB a second from RdmaByteBufAllocator"));
        compare(
                new Load("echo", 1, List.of("taskset", "--cpu-list", firstCore())),
                Map.of(RATE, "Round trips a second on one core"));
        // What C gets from the rig is the most that any program could.
        compareWithC(
                "Round trips a second of ib_send_lat",
                "ib_send_lat -s 64 -n 100000",
                run -> 1e6 / 2 / run.cell(5),
                "echo");
        compareWithC(
                "MiB a second of ib_send_bw", "ib_send_bw -s 32768 -t 16 -r 16 -n 200000", run -> run.cell(3), "bulk");
        return 0;
    }

    private void compareWithC(String subject, String command, ToDoubleFunction<Contender.Run> figure, String kind)
            throws IOException, InterruptedException {
        if (rows.includes(subject)) {
            Contender perftest =
                    new Contender(false, new Target("mlx5_0", -1, false, false, false), Built.steppedRig());
            Trials.print(
                    subject,
                    new Trials(rows.pairs)
                            .alternate(
                                    () -> figure.applyAsDouble(perftest.run(command)),
                                    () -> run("epoll", new Load(kind, 1, List.of()))[RATE]));
        }
    }

    private static String firstCore() throws IOException {
        return Files.readString(Path.of("/proc/self/status"))
                .replaceFirst("(?s).*Cpus_allowed_list:\\s*(\\d+).*", "$1");
    }

    private void compare(Load load, Map<Integer, String> subjects) throws IOException, InterruptedException {
        if (!rows.includes(subjects.values().toString())) {
            return;
        }
        List<Trials.Pair<double[]>> results =
                new Trials(rows.pairs).alternate(() -> run("rdma", load), () -> run("epoll", load));
        new TreeMap<>(subjects)
                .forEach((figure, subject) -> Trials.print(
                        subject,
                        results.stream()
                                .map(pair -> new Trials.Pair<>(pair.ours()[figure], pair.theirs()[figure]))
                                .toList()));
    }

    private static double[] run(String path, Load load) throws IOException, InterruptedException {
        int port = Contender.freePort();
        List<String> command = new ArrayList<>(load.launcher);
        command.addAll(List.of(
                Contender.JAVA,
                "--enable-native-access=ALL-UNNAMED",
                "-Dverbs4j.nio.rdma=required",
                "-XX:+UseSerialGC",
                "-Xmx256m",
                "-cp",
                Built.benchmarksJar().toString(),
                NettyPeer.class.getName(),
                path,
                Integer.toString(port),
                load.kind));
        Map<String, String> rig = new HashMap<>(Built.steppedRig());
        rig.put("MLX5RIG_INTERRUPTS", "1");
        try (Child server = new Child(List.copyOf(command), rig)) {
            Contender.awaitListening(server, port);
            command.addAll(List.of(Integer.toString(load.channels), Long.toString(server.pid())));
            try (Child client = new Child(command, rig)) {
                return client.figures();
            }
        }
    }
}
