package io.verbs4j.perf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.verbs4j.testing.Output;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.StandIn;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The command lines of scripts that drive perftest, and the way that each reads the output. */
class DriversTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    @BeforeEach
    void useAKnownLink() {
        // At 100 Gb/s with 5 µs of delay, every figure is known to lie in a range.
        standIn.set("DEVICES", "name=mlx5_0,vendor=0xffffff,link=ethernet,gid=3/v2/127.0.0.1/1")
                .set("LINK_GBPS", 100)
                .set("DELAY_NS", 5000);
    }

    static double[] lineBelow(String mark, Output output) {
        List<String> lines =
                output.out().lines().dropWhile(line -> !line.contains(mark)).toList();
        return Arrays.stream(lines.get(1).strip().split("\\s+"))
                .mapToDouble(Double::parseDouble)
                .toArray();
    }

    private static String awk(String key, Path file) {
        return Program.run(Map.of(), "awk", "-F", "[:,]", "/" + key + "/ {print $2}", file.toString())
                .requireSuccess()
                .out();
    }

    @ParameterizedTest
    @CsvSource({"ib_write_bw, -a, 23", "ib_read_bw, -s 8388608 -b, 1", "ib_send_bw, -s 65536, 1"})
    void superBenchBandwidth(String tool, String flags, int rows) {
        Output client = Pair.of(tool + " -F --iters=50 -d mlx5_0 -x 3 --report_gbits " + flags)
                .client();
        assertThat(client.out()).contains("BW");
        assertThat(client.rows()).hasSize(rows).allMatch(row -> row.length == 5 && row[3] > 0 && row[3] <= 200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ib_read_lat", "ib_send_lat", "ib_atomic_lat"})
    void superBenchLatency(String tool) {
        Output client = Pair.of(tool + " -F --iters=50 -d mlx5_0 -x 3 --report_gbits -s 8")
                .client();
        assertThat(client.out() + client.err()).doesNotContain("BW");
        assertThat(client.rows()).singleElement().matches(row -> row.length == 9 && row[5] >= 2.5);
    }

    @ParameterizedTest
    @CsvSource({"ib_write_bw, -b -q 2 --output=bandwidth, BW_average", "ib_read_lat, --output=latency, t_avg"})
    void ngcMultinodePerf(String tool, String flags, String key, @TempDir Path work) {
        Path json = work.resolve("out.json");
        String shared = tool + " -d mlx5_0 -s 65536 -D 1 %s -F --report_gbit " + flags;
        Pair pair = Pair.run(
                        Runner.inProcess(),
                        shared.formatted(""),
                        Runner.inProcess(),
                        shared.formatted("localhost") + " --out_json --out_json_file=" + json)
                .requireSuccess();

        assertThat(Double.parseDouble(awk(key, json)))
                .isPositive()
                .isCloseTo(Double.parseDouble(pair.client().out()), within(0.006));
    }

    @Test
    void spiderpool() {
        String flags = " -d mlx5_0 -x 3 --disable_pcie_relaxed --duration 1 --size=65536 --report_gbits -F";
        double[] bandwidth =
                lineBelow("BW average", Pair.of("ib_write_bw -q 4" + flags).client());
        double[] latency = lineBelow("t_avg", Pair.of("ib_read_lat" + flags).client());

        assertThat(bandwidth[3]).isBetween(0.1, 102.0).isCloseTo(bandwidth[4] * 65536 * 8 / 1000, withinPercentage(1));
        assertThat(latency[2]).isGreaterThan(5).isCloseTo(1e6 / latency[3], withinPercentage(1));
        assertThat(standIn.calls("reg_mr")).allMatch(call -> call.number("access") < 1 << 20);
    }

    @Test
    void nvidiaCiReadsTheServersLog() {
        Output server = Pair.of("ib_write_bw -d mlx5_0 --report_gbits").server();
        assertThat(server.out()).contains("RDMA_Write BW Test", "Link type       : Ethernet");
        assertThat(server.rows().getFirst()[3]).isBetween(0.1, 100.0);
    }
}
