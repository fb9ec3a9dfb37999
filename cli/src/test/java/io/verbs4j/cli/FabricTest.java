package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.Rdma;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ranks that are missing or die. No pair can reach the pass mark. */
@Mlx5Rig.Required
class FabricTest {
    @TempDir
    Path directory;

    private final List<Integer> ports = List.of(Pair.freePort(), Pair.freePort(), Pair.freePort());
    private final String fabric = "fabric --min-gbps 100000 --seconds 1 -d " + Rdma.device() + " --peers "
            + ports.stream().map(port -> "127.0.0.1:" + port).collect(Collectors.joining(","));

    private String page(Path json) throws IOException {
        Path page = directory.resolve("page.html");
        Runner.inProcess().run("report " + json + " -o " + page).requireSuccess();
        return Files.readString(page);
    }

    @Test
    void namesAMissingRankAndRunsTheRest() throws IOException {
        Path json = directory.resolve("run.json");
        Path reasons = directory.resolve("reasons");
        try (Runner.Running follower = Runner.inProcess().start(fabric + " --rank 2")) {
            Output leader =
                    Runner.inProcess().run(fabric + " --rank 0 --wait 3 --json " + json + " --reasons " + reasons);

            assertThat(leader.status()).isOne();
            assertThat(reasons).content().contains("\tdid-not-start\t").doesNotContain("broken");
            assertThat(leader.out())
                    .containsPattern("Absent: rank 1 .* never joined")
                    .contains("0 passed, 1 failed, 2 did not run");
            assertThat(leader.err()).contains("Round 3 of 3");
            assertThat(follower.finish()).isEqualTo(new Output(1, "", ""));
        }
        assertThat(page(json)).contains("Absent: rank 1", ": not run", ": failed");
    }

    @Test
    void othersExitWhenRankZeroDiesAndNoEarlierResultRemains() throws IOException {
        Path bad = Files.writeString(directory.resolve("bad"), "gpu7\n");
        Path json = Files.writeString(directory.resolve("run.json"), "{\"passed\": true}");
        Path metrics =
                Files.writeString(directory.resolve("metrics"), "verbs4j_check_passed{command=\"fabric\"} 1.0\n");
        try (Runner.Running leader = Runner.jar(Map.of())
                        .start("verbs4j " + fabric + " --rank 0 --bad-nodes " + bad + " --json " + json
                                + " --prometheus " + metrics);
                Runner.Running follower = Runner.inProcess().start(fabric + " --rank 1");
                Runner.Running twin = Runner.inProcess()
                        .start(fabric.replace(":" + ports.get(2), ":" + Pair.freePort()) + " --rank 2")) {
            FailureTest.assertNotChecked(twin.finish(), "another list of hosts", "same --peers");
            Pair.await(this::followerHasJoined);
            leader.signal("KILL");

            FailureTest.assertNotChecked(follower.finish(), "Rank 0", "is gone");
        }
        assertThat(bad).isEmptyFile();
        assertThat(json).isEmptyFile();
        assertThat(metrics).content().contains("verbs4j_check_passed{command=\"fabric\"} 0");
    }

    private boolean followerHasJoined() {
        return Thread.getAllStackTraces().values().stream()
                .map(Arrays::toString)
                .anyMatch(stack -> stack.contains("Follower.run") && !stack.contains("Follower.join"));
    }

    @Test
    void drawsAStoredRunOfFormatOne() throws IOException {
        assertThat(page(Project.file("results/src/test/resources/dc8ce8c/fabric.json")))
                .contains("Suspect: rank 1", ": passed, ", ": failed");
    }

    @Test
    void noEarlierResultRemainsBesideAFileThatCannotBeWritten() throws IOException {
        for (String option : List.of("--json", "--junit", "--prometheus", "--bad-nodes")) {
            Path reasons = Files.writeString(directory.resolve("reasons"), "gpu7\tbroken\tIt was down.\n");

            Output output = Runner.inProcess()
                    .run(fabric + " --rank 0 --reasons " + reasons + " " + option + " "
                            + directory.resolve("absent/file"));

            FailureTest.assertNotChecked(output, "Cannot write", "Name a file");
            assertThat(reasons).isEmptyFile();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "ACTIVE, infiniband, gbps, state of mlx5_0 port 1",
        "active, InfiniBand, gbps, link_layer of mlx5_0 port 1",
        "active, infiniband, lid, has no gbps",
        "active, ethernet, gbps, has no gids"
    })
    void aSlipInAnExpectedHostIsRefused(String state, String linkLayer, String rateKey, String words)
            throws IOException {
        Path file = Files.writeString(directory.resolve("host.json"), """
                {"kind": "devices", "format_version": 1, "ports": [
                 {"device": "mlx5_0", "port": 1, "state": "%s", "link_layer": "%s", "%s": 400},
                 {"device": "mlx5_1", "port": 1, "state": "active", "link_layer": "infiniband", "gbps": 400}]}
                """.formatted(state, linkLayer, rateKey));

        FailureTest.assertNotChecked(
                Runner.inProcess().run(fabric + " --rank 0 --expect " + file), words, "devices --json");
    }

    @ParameterizedTest
    @CsvSource({
        "devices, lanes",
        "devices, model",
        "devices, host",
        "devices, left_out",
        "doctor, lanes",
        "verify, speed",
        "fabric, lanes"
    })
    void aMisspeltKeyInAnExpectedFileIsRefused(String kind, String key) throws IOException {
        String stored = Files.readString(Project.file("results/src/test/resources/1fe7d2a/" + kind + ".json"));
        Path file =
                Files.writeString(directory.resolve("host.json"), stored.replace('"' + key + '"', "\"x" + key + '"'));

        FailureTest.assertNotChecked(
                Runner.inProcess().run(fabric + " --rank 0 --expect " + file),
                "'x" + key + "' is misspelt",
                "Give a result");
    }

    @Test
    void refusesARankOutsideTheList() {
        FailureTest.assertNotChecked(
                Runner.inProcess().run(fabric + " --rank 3"), "ranks 0 to 2", "one process for each host");
    }
}
