package io.verbs4j.perf;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Rdma;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The jar of the last release, which {@code VERBS4J_RELEASED_JAR} names, against this one in both roles. */
@Mlx5Rig.Required
class ReleasedJarTest {
    private static final String QUICK = " --seconds 1 --min-gbps 0.001";

    private final Runner released = Runner.ofJar(Path.of(Objects.requireNonNull(
            System.getenv("VERBS4J_RELEASED_JAR"),
            "Set VERBS4J_RELEASED_JAR to the verbs4j.jar of the last release, or run this through scripts/test.")));
    private final Runner current = Runner.inProcess();

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"ib-write-bw -n 100 -q 2 --data_validation", "ib-send-lat -n 100"})
    void aToolWorksInBothRoles(String command) {
        String client = command + " " + Pair.LOOPBACK;
        List<Pair> pairs =
                List.of(Pair.run(released, command, current, client), Pair.run(current, command, released, client));

        assertThat(pairs).allSatisfy(pair -> {
            assertThat(pair.requireSuccess().server().rows()).hasSize(1);
            assertThat(pair.client().rows()).hasSize(1);
        });
    }

    @Test
    void verifySaysOnBothSidesThatTheReleasesDiffer() {
        for (Pair pair : List.of(verify(released, current), verify(current, released))) {
            assertThat(List.of(pair.client(), pair.server())).allSatisfy(side -> {
                assertThat(side.status()).isNotZero();
                assertThat(side.out()).containsAnyOf("another release", "not running this release's");
            });
        }
    }

    @Test
    @Tag("slow")
    void verifyKeepsEveryKey() throws IOException {
        assertThat(JsonKeys.of(
                        verify(current, current).requireSuccess().client().out()))
                .containsAll(JsonKeys.of(
                        verify(released, released).requireSuccess().client().out()));
    }

    @Test
    void aVerifyThatCannotStartKeepsEveryKeyWithItsValue() throws IOException {
        String command = "verify --json -d absent";

        assertThat(JsonKeys.withValues(current.run(command).out()))
                .anyMatch(key -> key.endsWith(" start"))
                .containsSubsequence(JsonKeys.withValues(released.run(command).out()));
    }

    private static Pair verify(Runner server, Runner client) {
        String command = "verify --json" + QUICK + " -d ";
        return Pair.run(server, command + Rdma.peerDevice(), client, command + Rdma.device() + " " + Pair.LOOPBACK);
    }

    @Test
    @Tag("slow")
    void fabricSaysOnBothRanksThatTheReleasesDiffer() {
        for (List<Runner> ranks : List.of(List.of(current, released), List.of(released, current))) {
            try (RigCluster cluster = new RigCluster(directory, 2)) {
                ranks.forEach(rank -> cluster.start(rank, "fabric", ""));

                assertThat(cluster.ranks).extracting(Runner.Running::finish).allSatisfy(output -> {
                    assertThat(output.status()).isNotZero();
                    assertThat(output.err()).contains("Rank 1 runs another release of verbs4j than rank 0");
                });
            }
        }
    }
}
