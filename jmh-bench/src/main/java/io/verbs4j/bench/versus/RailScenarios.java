package io.verbs4j.bench.versus;

import io.verbs4j.bench.support.Built;
import io.verbs4j.bench.versus.Finding.Sample;
import io.verbs4j.bench.versus.Trials.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** How long doctor and verify take on hosts of the mlx5 rig. Each figure is wall time, with the JVM's start. */
record RailScenarios(Trials trials) {
    private static final int RAILS = 8;

    void addTo(Map<String, Trial<List<Finding>>> catalogue) {
        add(catalogue, "doctor in s, 8 rails against 1", () -> doctor(RAILS), () -> doctor(1));
        add(catalogue, "verify in s, 8 rails against 1", () -> verify(RAILS, false), () -> verify(1, false));
        add(
                catalogue,
                "verify in s, 8 swapped cables against none",
                () -> verify(RAILS, true),
                () -> verify(RAILS, false));
    }

    private void add(
            Map<String, Trial<List<Finding>>> catalogue, String name, Trial<Double> first, Trial<Double> second) {
        catalogue.put(
                name,
                () -> List.of(new Finding(
                        name,
                        trials.alternate(first, second).stream()
                                .map(pair -> Sample.ratio(pair.ours(), pair.theirs()))
                                .toList(),
                        false)));
    }

    private static double doctor(int rails) throws IOException, InterruptedException {
        try (Child doctor = new Child(command("doctor"), host("client", rails, false))) {
            doctor.finish();
            return doctor.age();
        }
    }

    /** With every cable swapped, no port's like answers, so all ports are probed with each other. */
    private static double verify(int rails, boolean swapped) throws IOException, InterruptedException {
        int port = Contender.freePort();
        Map<String, String> clientHost = host("client", rails, swapped);
        try (Child server = new Child(command("verify -p " + port), host("server", rails, false))) {
            Contender.awaitListening(server, port);
            try (Child client = new Child(command("verify 127.0.0.1 -p " + port), clientHost)) {
                client.finish();
                double seconds = client.age();
                server.finish();
                return seconds;
            }
        }
    }

    private static List<String> command(String arguments) {
        return Stream.concat(
                        Stream.of(
                                Contender.JAVA, "-jar", Built.toolJar("verbs4j").toString()),
                        Stream.of(arguments.split(" ")))
                .toList();
    }

    /** Returns the environment of a host whose rails are separate planes, slow enough for the rig to fill them all. */
    private static Map<String, String> host(String name, int rails, boolean swapped)
            throws IOException, InterruptedException {
        Path file = Path.of(System.getenv("MLX5RIG_TREE"), "bench-" + name + "-" + rails + "-" + swapped);
        Files.write(
                file,
                IntStream.range(0, rails)
                        .mapToObj(rail -> "mlx5_" + rail + " speed=2.5 fabric=" + (swapped ? rails - rail : rail + 1))
                        .toList());
        Map<String, String> environment = Map.of("MLX5RIG_HOST", file.toString(), "MLX5RIG_MODE", "");
        try (Child makesSysfs = new Child(List.of(Built.rigLauncher().toString(), "true"), environment)) {
            makesSysfs.finish();
        }
        return environment;
    }
}
