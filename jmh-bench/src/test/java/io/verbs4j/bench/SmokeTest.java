package io.verbs4j.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every benchmark runs on the mlx5 rig. Nothing here asserts a time. */
@Mlx5Rig.Required
class SmokeTest {
    /** The NIC runs on the caller's core, as under scripts/bench. */
    private static final Map<String, String> STEPPED = Map.of(
            "LD_PRELOAD", System.getenv("LD_PRELOAD") + ":" + Project.file("test-support/target/mlx5rig/libshim.so"),
            "MLX5RIG_THREAD", "0",
            "MLX5RIG_MODE", "sink");

    @TempDir
    Path work;

    @Test
    void benchmarksRunAndTheDataPathAllocatesNothing() throws IOException {
        Path file = work.resolve("results.json");
        Map<String, Double> allocated = leastAllocated(file, "-e", "Scale", "-wi", 2, "-i", 3);

        assertThat(allocated).hasSize(16).containsKeys("Verbs.queuePairSetUp", "JniBaseline.roundTrip");
        assertThat(allocated.get("Verbs.registration")).isPositive();
        // JMH's own few kilobytes an iteration show as a fraction of a byte.
        assertThat(allocated)
                .extractingByKeys(
                        "Verbs.post", "Verbs.batchPost", "Verbs.poll", "ConfinedVerbs.post", "ConfinedVerbs.batchPost")
                .allSatisfy(bytes -> assertThat(bytes).isLessThan(0.5));
        // A busy machine makes few round trips, among which those kilobytes weigh more. The smallest object has 16
        // bytes.
        assertThat(allocated.get("Verbs.roundTrip")).isLessThan(8);
        Output compared = BenchmarksJar.run(Map.of(), "compare", file, file);
        assertThat(compared.status()).isEqualTo(2);
        assertThat(compared.out().lines().filter(line -> line.endsWith("cannot judge: one fork")))
                .hasSize(16);
    }

    @Test
    @Tag("slow")
    void scaleBenchmarksRunAtBothSizes() throws IOException {
        assertThat(leastAllocated(work.resolve("results.json"), "Scale", "-wi", 0, "-i", 1))
                .hasSize(7)
                .containsKey("Scale.closeAmongQueues");
    }

    /** Returns each benchmark's bytes for one operation in its best iteration, since the first ones can precede the compiler. */
    private static Map<String, Double> leastAllocated(Path file, Object... selection) throws IOException {
        Object[] arguments = Stream.concat(
                        Stream.of(selection),
                        Stream.of("-f", 1, "-w", "200ms", "-r", "200ms", "-rf", "json", "-rff", file))
                .toArray();
        BenchmarksJar.run(STEPPED, arguments).requireSuccess();

        Map<String, Double> allocated = new HashMap<>();
        for (JsonNode result : new ObjectMapper().readTree(file.toFile())) {
            String name = result.path("benchmark").asText().replace("io.verbs4j.bench.micro.", "");
            for (JsonNode iteration : result.at("/secondaryMetrics/gc.alloc.rate.norm/rawData/0")) {
                allocated.merge(name, iteration.asDouble(Double.NaN), Math::min);
            }
        }
        return allocated;
    }

    @Test
    void sideBySideRunsBothContendersAndDrawsThem() throws Exception {
        Path chart = work.resolve("chart.svg");
        Output output = BenchmarksJar.run(
                        Map.of(),
                        "versus",
                        "--rig",
                        "--pairs",
                        1,
                        "--chart",
                        chart,
                        "read_bw, single posts with",
                        "16 writes",
                        "reads through the provider, against",
                        "doctor",
                        "_lat")
                .requireSuccess();

        assertThat(output.out().lines().filter(line -> line.matches("\\| .* \\| -?[0-9.]+ \\|.*")))
                .hasSize(6);
        assertThat(DocumentBuilderFactory.newInstance()
                        .newDocumentBuilder()
                        .parse(chart.toFile())
                        .getDocumentElement()
                        .getTextContent())
                .contains("read_bw, single posts with a flush", "mlx5 rig");
    }

    @Test
    void noDeviceIsOneMessage() {
        Output output = BenchmarksJar.run(Map.of(), "-p", "device=absent");

        assertThat(output.status()).isEqualTo(2);
        assertThat(output.err().lines()).singleElement().asString().contains("RDMA device");
    }
}
