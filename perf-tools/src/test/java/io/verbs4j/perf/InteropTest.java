package io.verbs4j.perf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.verbs4j.perf.Runner.Running;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.SoftRoce;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every tool against itself and against the system's C perftest, over real RDMA. */
@SoftRoce.Required
class InteropTest {
    enum Pairing {
        JAVA_TO_JAVA,
        JAVA_CLIENT_TO_C,
        C_CLIENT_TO_JAVA;

        Pair run(String command) {
            Runner c = Runner.perftest(Map.of());
            return Pair.run(
                            this == JAVA_CLIENT_TO_C ? c : Runner.inProcess(),
                            command + " -d " + SoftRoce.device(),
                            this == C_CLIENT_TO_JAVA ? c : Runner.inProcess(),
                            command + " -d " + SoftRoce.peerDevice() + " " + SoftRoce.address())
                    .requireSuccess();
        }
    }

    static Stream<Arguments> everyToolAndPairing() {
        return Stream.of("ib-write-bw", "ib-read-bw", "ib-write-lat", "ib-read-lat")
                .flatMap(tool -> Stream.of(Pairing.values()).map(pairing -> Arguments.of(tool, pairing)));
    }

    static Stream<Arguments> bandwidthToolsAndPairings() {
        return everyToolAndPairing().filter(each -> each.get()[0].toString().endsWith("bw"));
    }

    @ParameterizedTest
    @MethodSource("everyToolAndPairing")
    void oneSize(String tool, Pairing pairing) {
        // More than 256 messages, so that the ping-pong's counter wraps.
        assertRows(tool, pairing.run(tool + " -s 1024 -n 300"), List.of(1024), 300);
    }

    @ParameterizedTest
    @MethodSource("bandwidthToolsAndPairings")
    void twoQueuePairs(String tool, Pairing pairing) {
        assertRows(tool, pairing.run(tool + " -q 2 -n 20"), List.of(65536), 40);
    }

    @ParameterizedTest
    @MethodSource("everyToolAndPairing")
    void allSizes(String tool, Pairing pairing) {
        List<Integer> sizes =
                IntStream.rangeClosed(1, 23).mapToObj(power -> 1 << power).toList();
        assertRows(tool, pairing.run(tool + " -a -n 5"), sizes, 5);
    }

    @ParameterizedTest
    @CsvSource({
        "ib-write-bw, -l 8 -Q 4 -t 16 -m 1024 -N -I 64 -x 1 -i 1",
        "ib-read-bw, -l 4 -o 2 --report_gbits",
    })
    void tuningFlags(String tool, String flags) {
        assertRows(tool, Pairing.JAVA_CLIENT_TO_C.run(tool + " -s 64 -n 200 " + flags), List.of(64), 200);
    }

    @ParameterizedTest
    @EnumSource
    void timedPingPongEndsWithoutABarrier(Pairing pairing) {
        Pair pair = pairing.run("ib-write-lat -D 2");

        assertThat(pair.client().rows().getFirst()[1]).isPositive();
        assertThat(pair.server().rows().getFirst()[1]).isPositive();
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("everyToolAndPairing")
    void timedWithMargins(String tool, Pairing pairing) {
        double[] row = pairing.run(tool + " -D 4 -f 1 -s 512").client().rows().getFirst();

        assertThat(row[0]).isEqualTo(512);
        assertThat(row[1]).isPositive();
    }

    @Test
    void jarRunsThreadsAgainstACServer() {
        Pair pair = Pair.run(
                        Runner.perftest(Map.of()),
                        "ib-write-bw -q 3 -n 20 -d " + SoftRoce.device(),
                        Runner.jar(Map.of(), Project.java(), "-XX:TieredStopAtLevel=1"),
                        "ib-write-bw -q 3 -n 20 --threads 2 " + SoftRoce.address())
                .requireSuccess();

        assertRows("ib-write-bw", pair, List.of(65536), 60);
    }

    @Test
    void largerMessagesThanTheServerExpectsAreNamedAsALikelyMismatch() {
        Pair pair = Pair.run(
                Runner.inProcess(), "ib-write-bw -s 4096", Runner.inProcess(), "ib-write-bw -s 8192 " + Pair.LOOPBACK);

        assertThat(pair.client().status()).isOne();
        assertThat(pair.client().err()).contains("REMOTE_ACCESS_ERROR", "the same -s");
        assertThat(pair.server().status()).isOne();
    }

    @Test
    void killedCServerEndsTheRun() throws InterruptedException {
        int port = Pair.freePort();
        String command = "ib-write-bw -D 600 -s 512";
        try (Running server = Pair.serve(Runner.perftest(Map.of()), command, port);
                Running client = Runner.inProcess().start(command + " -p " + port + " " + Pair.LOOPBACK)) {
            Thread.sleep(5000);
            server.close();

            Output output = client.finish();
            assertThat(output.status()).isOne();
            assertThat(output.err()).contains("before the test ended");
        }
    }

    private static void assertRows(String tool, Pair pair, List<Integer> sizes, int iterations) {
        List<double[]> rows = pair.client().rows();
        assertThat(rows).extracting(row -> (int) row[0]).isEqualTo(sizes);
        assertThat(rows).allSatisfy(row -> {
            assertThat(row).hasSize(tool.endsWith("bw") ? 5 : 9);
            assertThat(row[1]).isEqualTo(iterations);
            assertThat(row[4]).isPositive();
        });
        if (tool.endsWith("bw")) {
            assertThat(pair.server().rows())
                    .singleElement()
                    .satisfies(row -> assertThat(row).containsExactly(rows.getLast(), within(0.011)));
        } else {
            assertThat(pair.server().rows()).hasSize(tool.equals("ib-write-lat") ? sizes.size() : 0);
        }
    }
}
