package io.verbs4j.perf;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Output;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code doctor} and {@code verify} on ConnectX hosts whose ports do not all work. */
@Mlx5Rig.Required
class RigInspectionTest {
    private static Pair verify(String devices, String atServer, String atClient) {
        Runner jar = RigHost.jar(devices);
        return Pair.run(jar, "verbs4j verify " + atServer, jar, "verbs4j verify 127.0.0.1 " + atClient);
    }

    @Test
    void doctorPassesWithASparePortThatIsDown() {
        Output output = RigHost.jar("mlx5_0 state=down;mlx5_1").run("verbs4j doctor");

        assertThat(output.requireSuccess().out())
                .containsPattern("WARN +port +mlx5_0 port 1 is down")
                .contains("NCCL_IB_HCA='=mlx5_1:1'");
    }

    @ParameterizedTest
    @CsvSource({"'', RDMA device", "mlx5_0 state=init, subnet manager"})
    void verifyFailsWithNothingToTest(String devices, String cause) {
        Pair pair = verify(devices, "", "");

        assertThat(List.of(pair.client(), pair.server())).allSatisfy(side -> {
            assertThat(side.status()).isOne();
            assertThat(side.out()).contains(cause, "FAIL: nothing was tested.");
        });
    }

    @Test
    @Tag("slow")
    void verifyTriesEveryActiveRailAndCountsThem() {
        Pair pair = verify("mlx5_0 state=down;mlx5_1;mlx5_10;mlx5_2", "--rails 4", "--min-gbps 0.001 --seconds 1");

        assertThat(pair.client().out())
                .contains("rail #1: mlx5_1 port 1", "rail #2: mlx5_2 port 1", "rail #3: mlx5_10 port 1")
                .contains("share 3 rails, not 4");
    }

    @Test
    void verifyRefusesPerftest() {
        Pair pair = Pair.run(Runner.perftest(Map.of()), "ib-write-bw", Runner.inProcess(), "verify 127.0.0.1");

        assertThat(pair.client().status()).isOne();
        assertThat(pair.client().out()).contains("perftest", "verbs4j verify");
    }
}
