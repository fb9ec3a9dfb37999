package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.verbs4j.Device;
import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SoftRoce;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every schedule against itself and against C perftest, over real RDMA. Between two of ours the bytes are checked. */
@Rdma.Required
class InteropTest {
    /**
     * Each case gives the client's number of rows, its last size and that row's count. A count of 0 is any, and a size of
     * 0 is the port's MTU, with a row for each power of two up to it.
     */
    private static final String EVERY_RUN = """
            1  1024    300 ib-write-bw -s 1024 -n 300
            1  65536   40  ib-read-bw -q 2 -n 20
            1  1024    600 ib-send-bw -s 1024 -n 300 -q 2 -r 64
            1  8       300 ib-atomic-bw -n 300
            1  1024    300 ib-write-lat -s 1024 -n 300
            1  2       50  ib-read-lat -n 50
            1  2       50  ib-send-lat -n 50
            1  8       50  ib-atomic-lat -n 50 -A CMP_AND_SWAP
            0  0       20  ib-send-bw -a -n 20 -c UD
            1  512     100 ib-write-bw -s 512 -n 100 -b
            1  512     100 ib-send-bw -s 512 -n 100 -b
            1  512     100 ib-read-bw -s 512 -n 100 --reversed
            """;

    private static final String FULL_RUN = """
            23 8388608 5   ib-write-bw -a -n 5
            1  2       0   ib-write-lat -D 2
            23 8388608 5   ib-read-bw -a -n 5 -b
            23 8388608 5   ib-send-bw -a -n 5 -b
            23 8388608 5   ib-write-lat -a -n 5
            23 8388608 5   ib-read-lat -a -n 5
            0  0       5   ib-send-lat -a -n 5 -c UD
            1  8       100 ib-atomic-bw -n 50 -q 2 -b
            1  512     100 ib-write-bw -s 512 -n 100 -c UC --perform_warm_up -Q 1
            1  512     50  ib-send-lat -s 512 -n 50 -c UC
            1  512     200 ib-send-bw -s 512 -n 100 -q 2 --use-srq --recv_post_list 4
            1  64      200 ib-read-bw -s 64 -n 200 -l 4 -o 2 -e --report_gbits --mr_per_qp
            1  64      200 ib-write-bw -s 64 -n 200 -l 8 -Q 4 -t 16 -m 1024 -N -I 64 -x GID -i 1 -u 15 --tclass 96
            1  512     0   ib-write-bw -s 512 -D 4 -f 1
            1  512     0   ib-send-bw -s 512 -D 2
            1  512     0   ib-send-bw -s 512 -D 2 -b
            1  512     0   ib-read-bw -s 512 -D 2 -b
            1  2       0   ib-read-lat -D 2
            1  2       0   ib-send-lat -D 2
            1  512     0   ib-read-bw -s 512 -D 2 -n 1000 -o 0
            1  2       50  ib-read-lat -n 50 -Q 100 -f 1 --latency_gap 100 --wait_destroy 1
            """;

    private static final String THROUGH_CM = """
            1  512     200 ib-write-bw -s 512 -n 100 -R -q 2
            1  512     50  ib-write-lat -s 512 -n 50 -R
            1  512     100 ib-send-bw -s 512 -n 100 -z
            """;

    private static final String FULL_RUN_THROUGH_CM = """
            1  512     50  ib-read-lat -s 512 -n 50 -R -T 96
            1  512     50  ib-send-lat -s 512 -n 50 -R
            1  512     100 ib-send-bw -s 512 -n 100 -R -b
            1  2       0   ib-write-lat -D 2 -R
            1  512     100 ib-send-bw -s 512 -n 100 -R -c UD
            1  512     100 ib-send-bw -s 512 -n 100 -R -c UD -b
            1  512     50  ib-send-lat -s 512 -n 50 -R -c UD
            """;

    /** perftest has these from 6.20. */
    private static final String WITH_IMMEDIATE = """
            1  512     100 ib-write-bw -s 512 -n 100 --write_with_imm
            23 8388608 5   ib-write-bw -a -n 5 -b --write_with_imm
            1  512     50  ib-write-lat -s 512 -n 50 --write_with_imm
            """;

    static Stream<Arguments> cases(String table, Pairing... pairings) {
        return table.lines()
                .map(line -> line.split(" +", 4))
                .flatMap(row ->
                        Stream.of(pairings).map(pairing -> Arguments.of(row[3], pairing, row[0], row[1], row[2])));
    }

    /** Another build of perftest is paired with Java only; Java to Java runs with the system's. */
    private static Pairing[] pairings() {
        return Runner.PERFTEST_DIRECTORY.isEmpty()
                ? Pairing.values()
                : new Pairing[] {Pairing.JAVA_CLIENT_TO_C, Pairing.C_CLIENT_TO_JAVA};
    }

    static Stream<Arguments> everyRun() {
        boolean recent = Runner.perftest(Map.of()).run("ib-write-bw -h").out().contains("--write_with_imm");
        return Stream.concat(
                cases(EVERY_RUN, pairings()),
                cases(WITH_IMMEDIATE, recent ? pairings() : new Pairing[] {Pairing.JAVA_TO_JAVA}));
    }

    static Stream<Arguments> fullRun() {
        return cases(FULL_RUN, pairings());
    }

    static Stream<Arguments> throughCm() {
        return cases(THROUGH_CM, pairings());
    }

    static Stream<Arguments> fullRunThroughCm() {
        return cases(FULL_RUN_THROUGH_CM, pairings());
    }

    private static int activeMtu() {
        try (Device device = Device.open(Rdma.device())) {
            return device.port(1).attributes().activeMtu().bytes();
        }
    }

    @ParameterizedTest(name = "{0}, {1}")
    @MethodSource
    void everyRun(String command, Pairing pairing, int listedCount, int listedSize, long iterations) {
        assertRuns(command, pairing, listedCount, listedSize, iterations);
    }

    static void assertRuns(String command, Pairing pairing, int listedCount, int listedSize, long iterations) {
        int lastSize = listedSize > 0 ? listedSize : activeMtu();
        int count = listedSize > 0 ? listedCount : Integer.numberOfTrailingZeros(lastSize);
        boolean validated = pairing == Pairing.JAVA_TO_JAVA && !command.contains("atomic");
        Pair pair =
                pairing.run(command + (validated ? " --data_validation" : "")).requireSuccess();

        List<double[]> rows = pair.client().rows();
        assertThat(rows)
                .as(pair.toString())
                .hasSize(count)
                .allSatisfy(row -> assertThat(row[row.length == 4 ? 3 : 4]).isPositive());
        assertThat(rows.getLast()[0]).isEqualTo(lastSize);
        assertThat((long) rows.getLast()[1])
                .isEqualTo(iterations > 0 ? iterations : Math.max(1, (long) rows.getLast()[1]));
        assertThat(pair.client().err().contains("validated")).isEqualTo(validated);

        if (command.matches("ib-(read|atomic)-lat.*")) {
            assertThat(pair.server().rows()).isEmpty();
        } else if (command.matches("ib-(write|read|atomic)-bw.*") && !command.matches(".*(_imm|-b |-b$).*")) {
            assertThat(pair.server().rows())
                    .singleElement()
                    .satisfies(row -> assertThat(row).containsExactly(rows.getLast(), within(0.011)));
        } else {
            assertThat(pair.server().rows()).hasSize(count);
        }
    }

    @Tag("slow")
    @ParameterizedTest(name = "{0}, {1}")
    @MethodSource
    void fullRun(String command, Pairing pairing, int count, int lastSize, long iterations) {
        everyRun(command, pairing, count, lastSize, iterations);
    }

    @Tag(Rdma.CM)
    @ParameterizedTest(name = "{0}, {1}")
    @MethodSource
    void throughCm(String command, Pairing pairing, int count, int lastSize, long iterations) {
        everyRun(command, pairing, count, lastSize, iterations);
    }

    @Tag("slow")
    @Tag(Rdma.CM)
    @ParameterizedTest(name = "{0}, {1}")
    @MethodSource
    void fullRunThroughCm(String command, Pairing pairing, int count, int lastSize, long iterations) {
        everyRun(command, pairing, count, lastSize, iterations);
    }

    @Test
    @Tag("slow")
    void sleepingPingPong() {
        everyRun("ib-send-lat -s 512 -n 50 -c UC -e", Pairing.JAVA_TO_JAVA, 1, 512, 50);
    }

    /** On the mlx5 rig, C perftest's ib_send_lat -e fails with a status that it never polled, also against itself. */
    @Tag("slow")
    @Tag(SoftRoce.ONLY)
    @ParameterizedTest
    @EnumSource(names = {"JAVA_CLIENT_TO_C", "C_CLIENT_TO_JAVA"})
    void sleepingPingPongWithC(Pairing pairing) {
        everyRun("ib-send-lat -s 512 -n 50 -c UC -e", pairing, 1, 512, 50);
    }
}
