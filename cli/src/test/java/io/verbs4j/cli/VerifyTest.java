package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SecondRail;
import io.verbs4j.testing.SoftRoce;
import io.verbs4j.testing.TwoDevices;
import io.verbs4j.tools.support.Documents;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code doctor}, {@code verify} and {@code fabric} where bytes move. */
@Rdma.Required
class VerifyTest {
    private static final String QUICK = " --min-gbps 0.001 --seconds 1";

    private static Pair verify(String serverDevices, String clientOptions) {
        return Pair.run(
                Runner.inProcess(),
                "verify -d " + serverDevices,
                Runner.inProcess(),
                "verify 127.0.0.1 -d " + clientOptions);
    }

    @Test
    @TwoDevices
    @Tag(Rdma.STAND_IN_GPU)
    void doctorMovesBytesOnEachPortAndGpuAndSuggestsNcclSettings() {
        Output output = Runner.inProcess().run("doctor --gpu").requireSuccess();

        assertThat(output.out())
                .containsPattern("PASS +transfer +" + Rdma.device() + " port 1 wrote")
                .containsPattern("PASS +transfer +" + Rdma.peerDevice() + " port 1 wrote")
                .containsPattern("PASS +GPUDirect")
                .contains("NCCL_IB_HCA='=%s:1,%s:1'".formatted(Rdma.device(), Rdma.peerDevice()));
    }

    @Test
    @Tag(Rdma.STAND_IN_GPU)
    void passesFromGpuMemory() {
        Pair pair = verify(Rdma.peerDevice() + " --use_cuda 0", Rdma.device() + " --use_cuda closest" + QUICK)
                .requireSuccess();

        assertThat(pair.server().out()).containsPattern("PASS +read latency").contains("PASS: the one rail works.");
    }

    @Test
    void failsBelowTheMark() {
        Pair pair = verify(Rdma.peerDevice() + " --min-gbps 100000", Rdma.device() + " --seconds 1");

        assertThat(pair.client().status()).isOne();
        assertThat(pair.client().out()).containsPattern("FAIL +write bandwidth .* pass mark is 100000");
    }

    @Test
    @Tag("slow")
    @Tag(SoftRoce.GUEST)
    void coversTwoRailsAndBlamesTheOneThatLosesPackets() throws Throwable {
        SecondRail.with("delay 0s", () -> {
            assertThat(verify("rxe1,rxe3", "rxe0,rxe2" + QUICK)
                            .requireSuccess()
                            .client()
                            .out())
                    .contains("PASS: all 2 rails work.");

            SoftRoce.inGuest("tc qdisc replace dev veth2 root netem loss 70%");
            Pair pair = verify("rxe1,rxe3 --json", "rxe0,rxe2" + QUICK);

            assertThat(pair.client().status()).isOne();
            assertThat(pair.client().out())
                    .contains("FAIL: 1 of 2 rails: 198.18.1.0/24 (rxe2 port 1).")
                    .containsPattern("Counters that moved .*retry");
            JsonNode json = Documents.MAPPER.readTree(pair.server().out());
            assertThat(json.get("rails"))
                    .extracting(rail -> rail.get("passed").booleanValue())
                    .containsExactly(true, false);
        });
    }

    @Test
    void aFabricOfTwoPasses() {
        String command = "fabric --peers 127.0.0.1:" + Pair.freePort() + ",127.0.0.1:" + Pair.freePort() + QUICK;
        try (Runner.Running follower = Runner.inProcess().start(command + " --rank 1 -d " + Rdma.peerDevice())) {
            assertThat(Runner.inProcess()
                            .run(command + " --rank 0 -d " + Rdma.device())
                            .requireSuccess()
                            .out())
                    .contains("PASS: of 1 pairs");
            assertThat(follower.finish().status()).isZero();
        }
    }
}
