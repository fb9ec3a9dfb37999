package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.checks.MonitorState;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import io.verbs4j.tools.host.Linux;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a monitor on the mlx5 rig remembers, and what the checks make of that. */
@Mlx5Rig.Required
@Tag("slow")
class RigMonitorMemoryTest {
    @TempDir
    Path directory;

    /** The host stays the same one, since its file keeps its path. */
    private Runner host(String devices) throws IOException {
        return host(directory, devices);
    }

    private static Runner host(Path directory, String devices) throws IOException {
        Path file = Files.writeString(directory.resolve("host"), devices.replace(';', '\n') + "\n");
        Map<String, String> environment =
                Map.of("MLX5RIG_HOST", file.toString(), "MLX5RIG_MODE", "", "VERBS4J_STATE_DIR", directory.toString());
        Program.run(environment, Project.file("test-support/mlx5rig/run").toString(), "true")
                .requireSuccess();
        return Runner.jar(environment);
    }

    private RunningMonitor monitor(Runner host) {
        RunningMonitor monitor = new RunningMonitor(host, RunningMonitor.freePorts(1), 0, "");
        Pair.await(() -> Linux.read(directory.resolve("monitor.json")).contains("link_downed"));
        return monitor;
    }

    @Test
    void aCardThatIsGoneBreaksItsHostUntilTheFileIsDeleted() throws IOException {
        monitor(host("mlx5_0;mlx5_1;mlx5_2")).close();
        Runner host = host("mlx5_0;mlx5_1");

        // A monitor that leaves the card out must not make the host forget it.
        try (RunningMonitor narrowed = new RunningMonitor(host, RunningMonitor.freePorts(1), 0, "-d mlx5_0")) {
            narrowed.awaitAtLeast(1, "state_stored");
            assertThat(narrowed.page("/metrics")).doesNotContain("mlx5_2");
        }

        Output doctor = host.run("verbs4j doctor --reasons " + directory.resolve("reasons"));
        assertThat(doctor.status()).as("%s", doctor).isOne();
        assertThat(directory.resolve("reasons")).content().containsPattern("\tbroken\t.*mlx5_2 .* used to work");

        try (RunningMonitor monitor = monitor(host)) {
            assertThat(monitor.sum("port_best_rate_bytes_per_second", "mlx5_2")).isPositive();
            Pair.await(() -> monitor.process.errSoFar().contains("mlx5_2 is missing"));
            Files.delete(directory.resolve("monitor.json"));
            Pair.await(() -> Files.exists(directory.resolve("monitor.json")));

            assertThat(monitor.sum("port_best_rate_bytes_per_second", "mlx5_2")).isZero();
            host.run("verbs4j doctor").requireSuccess();
        }
    }

    @Test
    void aPortThatIsUncabledBreaksItsHostUntilTheFileIsDeleted() throws IOException {
        Path cut = directory.resolve("cut");
        Path file = directory.resolve("monitor.json");
        Runner host = host("mlx5_0;mlx5_1 cut=" + cut);
        try (RunningMonitor monitor = monitor(host)) {
            Files.createFile(cut);
            monitor.awaitAtLeast(1, "port_recent_downs");
            assertThat(host.run("verbs4j doctor").out()).contains("has had a link since boot", "delete " + file);
            Files.delete(file);
            Pair.await(() -> Linux.read(file).contains("link_downed"));
            host.run("verbs4j doctor").requireSuccess();
        }

        // It is cabled again, and fails while no monitor runs.
        Files.delete(cut);
        host.run("verbs4j devices").requireSuccess();
        Files.createFile(cut);
        assertThat(host.run("verbs4j doctor").out()).contains("has had a link since boot");

        Files.delete(file);
        monitor(host).close();
        host.run("verbs4j doctor").requireSuccess();

        // The deletion also counts for a port that the monitor leaves out.
        try (RunningMonitor _ = new RunningMonitor(host, RunningMonitor.freePorts(1), 0, "--exclude mlx5_1")) {
            Files.delete(file);
            Pair.await(() -> Linux.read(file).matches("(?s).*\"uncabled\" ?: true.*"));
            host.run("verbs4j doctor").requireSuccess();
        }

        // A first start accepts nothing.
        Files.delete(file);
        Files.delete(directory.resolve("monitor.boot"));
        monitor(host).close();
        assertThat(host.run("verbs4j doctor").out()).contains("has had a link since boot");
    }

    @Test
    void aSurplusPortThatHasDiedGoesOnLosingProbesAfterARestart() throws IOException {
        Path drop = directory.resolve("drop");
        Runner host = host("ibp0 pci=0000:40:00.0;ibp1 pci=0000:41:00.0 drop=" + drop);
        List<Integer> ports = RunningMonitor.freePorts(2);
        Runner peer = host(Files.createDirectory(directory.resolve("peer")), "mlx5_0");
        try (RunningMonitor _ = new RunningMonitor(peer, ports, 0, "")) {
            try (RunningMonitor _ = new RunningMonitor(host, ports, 1, "")) {
                Pair.await(() -> MonitorState.read(directory).ports().stream()
                                .filter(port -> port.answeredBy().toString().contains("mlx5_0 port 1"))
                                .count()
                        == 2);
            }
            Files.createFile(drop);
            try (RunningMonitor restarted = new RunningMonitor(host, ports, 1, "")) {
                restarted.awaitAnswers("ibp0", 400); // Guesses count only after the first turn.
                restarted.awaitAtLeast(5, "probes_lost_total", "ibp1");
                assertThat(restarted.sum("probes_lost_total", "ibp0")).isZero();
            }
        }
    }

    @Test
    void aPipeInPlaceOfTheFileHoldsNothingUp() throws IOException {
        Runner host = host("mlx5_0");
        Program.run(Map.of(), "mkfifo", directory.resolve("monitor.json").toString())
                .requireSuccess();
        try (RunningMonitor monitor = new RunningMonitor(host, RunningMonitor.freePorts(1), 0, "")) {
            assertThat(monitor.process.errSoFar()).contains("is not an ordinary file");
            assertThat(monitor.sum("state_stored")).isZero();
            assertThat(host.run("verbs4j doctor").out()).contains("is not an ordinary file");
        }
    }

    @Test
    void aCardThatIsPulledOutHasFailedOnce() throws IOException, InterruptedException {
        Path reset = directory.resolve("reset");
        try (RunningMonitor monitor = monitor(host("mlx5_0;mlx5_1 reset=" + reset))) {
            host("mlx5_0");
            Files.createFile(reset);
            Pair.await(() -> monitor.sum("port_active") == 1);
            Thread.sleep(5000); // It tries to open the device every two seconds.

            assertThat(monitor.sum("port_failures_total")).isOne();
            assertThat(monitor.sum("port_recent_failures", "mlx5_1")).isOne();
        }
    }

    @Test
    void aClusterDrainsTheHostThatHasLostOneCardOfThree() throws IOException {
        String two = "mlx5_0 speed=2.5;mlx5_1 speed=2.5";
        String three = two + ";mlx5_2 speed=2.5";
        monitor(host(three)).close();
        String options = "--bad-nodes " + directory.resolve("bad");
        try (RigCluster cluster = new RigCluster(directory, 3)) {
            cluster.start(three, options);
            cluster.start(three, options);
            cluster.start(host(two), "verbs4j fabric", options);
            Output leader = cluster.finish();

            assertThat(leader.out()).containsPattern("Suspect: rank 2 .*mlx5_2");
            assertThat(Files.readAllLines(directory.resolve("bad")))
                    .as("%s", leader)
                    .containsExactly(RigCluster.read(directory).at("/hosts/2").asText());
        }
    }

    /** The keys are those of the lists that get three times in the last hour. */
    private Runner hostWithEvents(String... keys) throws IOException {
        long now = Instant.now().getEpochSecond();
        Path state = Files.createDirectory(directory.resolve(keys[0]));
        Files.writeString(state.resolve("monitor.json"), """
            {"format_version": 1, "ports": [{"device": "mlx5_0", "port": 1, %s}]}
            """.formatted(Stream.of(keys)
                .map(key -> '"' + key + "\": " + List.of(now - 1000, now - 600, now - 100))
                .collect(Collectors.joining(", "))));
        return host(state, "mlx5_0 speed=2.5");
    }

    @Test
    void oneHostsResetsAreNotTakenForAnothersFlaps() throws IOException {
        try (RigCluster cluster = new RigCluster(directory, 4)) {
            cluster.start("mlx5_0 speed=2.5", "");
            cluster.start(hostWithEvents("downs", "brief_downs"), "verbs4j fabric", "");
            cluster.start("mlx5_0 speed=2.5", "");
            cluster.start(hostWithEvents("failures"), "verbs4j fabric", "");

            assertThat(cluster.finish().out())
                    .containsPattern("Suspect: rank 1 .*went down 3 times")
                    .containsPattern("Suspect: rank 3 .*was reset 3 times")
                    .doesNotContain("their switch");
        }
    }

    @Test
    void aHostWhoseOnlyPartnerKeepsFlappingIsNotSaidToHavePassed() throws IOException {
        String options = "--states " + directory.resolve("states");
        try (RigCluster cluster = new RigCluster(directory, 2)) {
            cluster.start("mlx5_0", options);
            cluster.start(hostWithEvents("downs", "brief_downs"), "verbs4j fabric", options);

            assertThat(cluster.finish().out()).contains("went down 3 times", "was not tested at its rate");
            assertThat(directory.resolve("states")).content().doesNotContain("\tpassed\t");
        }
    }

    @Test
    void aFlapWhileItIsStoppedCountsOnce() throws IOException {
        Path cut = directory.resolve("cut");
        Runner host = host("mlx5_0 counters=link_downed:5 cut=" + cut);
        try (RunningMonitor monitor = monitor(host)) {
            Files.createFile(cut);
            monitor.awaitAtLeast(1, "port_recent_downs");
        }
        Files.delete(cut);
        host.run("verbs4j devices").requireSuccess();
        Files.createFile(cut);
        host.run("verbs4j devices");
        Files.delete(cut);

        try (RunningMonitor monitor = monitor(host)) {
            monitor.awaitAtLeast(2, "port_recent_downs");
            assertThat(monitor.process.errSoFar()).contains("went down 1 time while the monitor was stopped");
        }
        monitor(host).close();
        assertThat(host.run("verbs4j doctor").out()).contains("went down 2 times");
    }
}
