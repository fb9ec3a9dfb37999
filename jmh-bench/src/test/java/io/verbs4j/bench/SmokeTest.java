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
import javax.xml.parsers.DocumentBuilderFactory;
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
        BenchmarksJar.run(
                        STEPPED, "-f", 1, "-wi", 2, "-w", "200ms", "-i", 3, "-r", "200ms", "-rf", "json", "-rff", file)
                .requireSuccess();

        Map<String, Double> allocated = new HashMap<>();
        for (JsonNode result : new ObjectMapper().readTree(file.toFile())) {
            allocated.put(
                    result.path("benchmark").asText().replace("io.verbs4j.bench.micro.", ""),
                    result.at("/secondaryMetrics/gc.alloc.rate.norm/score").asDouble(Double.NaN));
        }
        assertThat(allocated).hasSize(16).containsKeys("Verbs.queuePairSetUp", "JniBaseline.roundTrip");
        assertThat(allocated.get("Verbs.registration")).isPositive();
        // JMH's own few kilobytes an iteration show as a fraction of a byte.
        assertThat(allocated)
                .extractingByKeys(
                        "Verbs.post",
                        "Verbs.batchPost",
                        "Verbs.poll",
                        "Verbs.roundTrip",
                        "ConfinedVerbs.post",
                        "ConfinedVerbs.batchPost")
                .allSatisfy(bytes -> assertThat(bytes).isLessThan(0.5));
        BenchmarksJar.run(Map.of(), "compare", file, file).requireSuccess();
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
                        "single reads,",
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
