package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.Device;
import io.verbs4j.testing.Efa;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.Rdma;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The tools on EFA, against themselves and against C perftest. The tables are read as {@link InteropTest}'s are. */
@Efa.Required
class SrdInteropTest {
    private static final String SENDS = """
            1  4096    600 ib-send-bw -c SRD -x 0 -s 4096 -n 300 -q 2
            1  2       50  ib-send-lat -c SRD -x 0 -n 50
            """;

    private static final String TRANSFERS = """
            1  65536   40  ib-read-bw -c SRD -x 0 -q 2 -n 20
            1  20000   300 ib-write-bw -c SRD -x 0 -s 20000 -n 300
            """;

    private static final String FULL_RUN = """
            13 8192    5   ib-send-bw -c SRD -x 0 -a -n 5
            13 8192    5   ib-send-lat -c SRD -x 0 -a -n 5
            23 8388608 5   ib-read-bw -c SRD -x 0 -a -n 5
            23 8388608 5   ib-write-bw -c SRD -x 0 -a -n 5
            1  2       50  ib-read-lat -c SRD -x 0 -n 50
            1  2       50  ib-write-lat -c SRD -x 0 -n 50 -I 0
            1  20000   50  ib-write-lat -c SRD -x 0 -s 20000 -n 50 -I 0 --write_with_imm
            1  512     100 ib-write-bw -c SRD -x 0 -s 512 -n 100 --write_with_imm
            1  512     100 ib-send-bw -c SRD -x 0 -s 512 -n 100 -b
            1  512     100 ib-read-bw -c SRD -x 0 -s 512 -n 100 -b
            1  512     100 ib-read-bw -c SRD -x 0 -s 512 -n 100 -e
            1  16      200 ib-send-bw -c SRD -x 0 -s 16 -n 200 -l 8 -I 16
            1  512     0   ib-send-bw -c SRD -x 0 -s 512 -D 2
            1  512     0   ib-write-bw -c SRD -x 0 -s 512 -D 2
            """;

    /** Nothing names the transport, and C perftest could not be the peer. */
    private static final String BY_DEFAULT = """
            1  20000   50  ib-write-lat -s 20000 -n 50
            1  65536   100 ib-write-bw -n 100
            """;

    static Stream<Arguments> sends() {
        return InteropTest.cases(SENDS, Pairing.values());
    }

    static Stream<Arguments> transfers() {
        return Stream.concat(
                InteropTest.cases(TRANSFERS, Pairing.values()), InteropTest.cases(BY_DEFAULT, Pairing.JAVA_TO_JAVA));
    }

    static Stream<Arguments> fullRun() {
        return InteropTest.cases(FULL_RUN, Pairing.values());
    }

    @ParameterizedTest(name = "{0}, {1}")
    @MethodSource
    void sends(String command, Pairing pairing, int count, int lastSize, long iterations) {
        InteropTest.assertRuns(command, pairing, count, lastSize, iterations);
    }

    @Tag(Efa.WRITES)
    @ParameterizedTest(name = "{0}, {1}")
    @MethodSource
    void transfers(String command, Pairing pairing, int count, int lastSize, long iterations) {
        InteropTest.assertRuns(command, pairing, count, lastSize, iterations);
    }

    @Tag("slow")
    @Tag(Efa.WRITES)
    @ParameterizedTest(name = "{0}, {1}")
    @MethodSource
    void fullRun(String command, Pairing pairing, int count, int lastSize, long iterations) {
        InteropTest.assertRuns(command, pairing, count, lastSize, iterations);
    }

    /** Not every instance that can write has these. */
    @Tag(Efa.RIG)
    @Tag(Efa.WRITES)
    @ParameterizedTest
    @EnumSource
    void unsolicitedWrites(Pairing pairing) {
        InteropTest.assertRuns(
                "ib-write-bw -c SRD -x 0 -s 20000 -n 100 --write_with_imm --unsolicited_write",
                pairing,
                1,
                20_000,
                100);
    }

    @Test
    void aSendWithNoOptionsIsOnePacketOnSrd() {
        Pair pair =
                Pairing.JAVA_TO_JAVA.run("ib-send-bw -n 100 --data_validation").requireSuccess();

        assertThat(pair.client().out()).containsPattern("Connection type *: SRD");
        try (Device device = Device.open(Rdma.device())) {
            assertThat(pair.client().rows().getFirst()[0])
                    .isEqualTo((double) device.port(1).attributes().maxMessageSize());
        }
    }

    @Test
    void aWriteRunsOrNamesWhatTheInstanceLacks() {
        try (Device device = Device.open(Rdma.device())) {
            if (device.attributes().supportsWrites()) {
                assertThat(Pairing.JAVA_TO_JAVA
                                .run("ib-write-bw -n 5")
                                .requireSuccess()
                                .client()
                                .rows())
                        .hasSize(1);
            } else {
                assertRefused("ib-write-bw", "ib-send-bw");
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ib-send-bw -c RC        | only SRD
            ib-send-bw -c UD        | only SRD
            ib-atomic-bw            | atomic
            ib-send-bw -R           | rdma_cm
            ib-send-bw --use-srq    | --use-srq
            """)
    void whatEfaLacksIsRefusedBeforeAnyPeerIsAwaited(String command, String cure) {
        assertRefused(command, cure);
    }

    private static void assertRefused(String command, String cure) {
        Output output = Runner.inProcess().run(command + " -d " + Rdma.device());

        assertThat(output.status()).isNotZero();
        assertThat(output.err()).contains(cure).doesNotContain("\tat ");
    }
}
