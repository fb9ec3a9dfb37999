package io.verbs4j.perf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.verbs4j.testing.Output;
import io.verbs4j.testing.StandIn;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What two of our tools do for each other. */
class OwnPeersTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    @BeforeEach
    void shortenTheWarmUp() {
        standIn.set("DEVICES", "name=a,vendor=0xffffff");
    }

    private static Pair run(String server, String client) {
        return Pair.run(Runner.inProcess(), server, Runner.inProcess(), client + " localhost");
    }

    @ParameterizedTest
    @CsvSource({
        "ib-write-bw -s 4096, ib-write-bw -s 1K, -s, 4096, 1024",
        "ib-write-bw -q 2, ib-write-bw, -q, 2, 1",
        "ib-write-bw, ib-write-bw -b, -b, off, on",
        "ib-send-bw -n 10, ib-send-bw -D 3, -D, unset, 3",
        "ib-send-lat -c UD, ib-send-lat, -c, UD, RC",
        "ib-write-bw, ib-read-bw, the tool, ib-write-bw, ib-read-bw",
    })
    void mismatchIsNamedOnBothSides(String server, String client, String option, String atServer, String atClient) {
        Pair pair = run(server, client);

        FailureTest.assertFailure(
                pair.server(), option + " is " + atServer + " here and " + atClient + " there", "same options");
        FailureTest.assertFailure(
                pair.client(), option + " is " + atClient + " here and " + atServer + " there", "same options");
        assertThat(standIn.calls("create_qp")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-b"})
    void eachSidePrintsItsOwnUnit(String flags) {
        Pair pair = run("ib-write-bw " + flags, "ib-write-bw --report_gbits " + flags)
                .requireSuccess();

        assertThat(pair.server().out()).contains("average[MiB/sec]");
        assertThat(pair.client().out()).contains("average[Gb/sec]");
        assertThat(pair.server().rows().getFirst()[3] * (1 << 20) * 8 / 1e9)
                .isCloseTo(pair.client().rows().getFirst()[3], withinPercentage(0.1));
    }

    @Test
    void causeOfAFailureReachesThePeer() {
        standIn.set("FAIL", "ibv_reg_mr:12");
        int port = Pair.freePort();
        try (Runner.Running server = Pair.serve(Runner.jar(standIn.environment()), "ib-read-bw -q 30", port)) {
            standIn.unset("FAIL");
            Output client = Runner.inProcess().run("ib-read-bw -q 30 localhost -p " + port);

            FailureTest.assertFailure(
                    client, "failed: ibv_reg_mr", "Could not pin " + 30 * 65536 + " bytes. The locked-memory limit");
            FailureTest.assertFailure(server.finish(), "locked-memory limit", "CAP_IPC_LOCK");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ib-write-bw", "ib-read-lat", "ib-send-bw -b"})
    void validationFailsWhereNoDataMoves(String tool) {
        Pair pair = run(tool + " --data_validation", tool + " --data_validation");

        assertThat(List.of(pair.server(), pair.client())).allSatisfy(side -> {
            FailureTest.assertFailure(side, "Data validation failed", "Do not trust");
            assertThat(side.rows()).isEmpty();
        });
        assertThat(pair.server().err()).containsPattern("never arrived|are wrong");
    }

    @Test
    void validationIsRefusedWithACPeer() {
        Pair pair = Pair.run(
                Runner.perftest(standIn.environment()),
                "ib-read-bw",
                Runner.inProcess(),
                "ib-read-bw --data_validation localhost");
        FailureTest.assertFailure(pair.client(), "--data_validation", "C perftest");
    }

    @Test
    void serverTakesEachClientsOptionsWithinItsLimitAndOutlivesFailures() {
        int port = Pair.freePort();
        try (Runner.Running server =
                Pair.serve(Runner.inProcess(), "ib-write-bw -s 128 -n 20 --keep-serving --memory-limit 64", port)) {
            Function<String, Output> client = command -> Runner.inProcess().run(command + " localhost -p " + port);

            assertThat(client.apply("ib-read-bw -s 1M -q 3 -n 10")
                            .requireSuccess()
                            .rows()
                            .getFirst())
                    .startsWith(1 << 20, 30);
            FailureTest.assertFailure(client.apply("ib-write-bw -s 8M -q 9"), "which allows 64", "--memory-limit");
            assertThat(client.apply("ib-send-lat -n 30").requireSuccess().rows())
                    .hasSize(1);
            Runner.perftest(standIn.environment())
                    .run("ib-write-bw -s 128 -n 20 127.0.0.1 -p " + port)
                    .requireSuccess();

            Pair.await(() -> standIn.liveObjects() == 0);
            assertThat(server.isAlive()).isTrue();
            assertThat(server.outSoFar()).contains("RDMA_Read BW Test", "Send Latency Test", "RDMA_Write BW Test");
            assertThat(standIn.calls("reg_mr"))
                    .filteredOn(call -> (call.number("access") & 2) != 0)
                    .allMatch(call -> call.number("length") <= 64 << 20);
        }
    }
}
