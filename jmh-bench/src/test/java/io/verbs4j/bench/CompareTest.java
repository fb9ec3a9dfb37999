package io.verbs4j.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Output;
import io.verbs4j.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompareTest {
    @TempDir
    Path work;

    /** Both files are real JMH 1.37 runs; for the second, a clock reading was planted in every single post. */
    @Test
    void catchesAPlantedSlowdownInStoredRuns() {
        Path baseline = Project.file("jmh-bench/src/test/resources/baseline.json");
        Path planted = Project.file("jmh-bench/src/test/resources/planted-slowdown.json");

        Output slower = BenchmarksJar.run(Map.of(), "compare", baseline, planted);

        assertThat(slower.status()).isOne();
        assertThat(slower.out()).containsPattern("Verbs.post .* SLOWER").containsPattern("Verbs.poll .* same");
        assertThat(BenchmarksJar.run(Map.of(), "compare", planted, baseline)
                        .requireSuccess()
                        .out())
                .contains("faster");
    }

    @ParameterizedTest
    @CsvSource({
        "avgt,  130, 40, 0,    0, same",
        "avgt,  108, 1,  0.01, 0, same",
        "avgt,  115, 1,  0,    1, SLOWER",
        "thrpt, 115, 1,  0,    0, faster",
        "thrpt, 80,  1,  0,    1, SLOWER",
        "avgt,  100, 1,  16,   1, ALLOCATES",
    })
    void judgesAgainstNoiseAndTolerance(
            String mode, double score, double error, double bytes, int status, String verdict) throws IOException {
        Output output = compare(result(mode, 100, 1, 0), result(mode, score, error, bytes));

        assertThat(output.status()).isEqualTo(status);
        assertThat(output.out()).contains(verdict);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "}]             | ''                  | not valid JSON",
                "\"score\": 100 | \"other\": 100      | positive score",
                "Error\": 1.0   | Error\": \"NaN\"    | too few iterations",
                "\"forks\": 2   | \"forks\": 1        | -f 2 or more",
                "Error\": 1.0   | Error\": 51.0       | -f 2 or more",
                "ns/op          | us/op               | same -tu",
                "a.B.c          | a.B.d               | no benchmark in common",
            })
    void refusesWhatItCannotJudge(String text, String replacement, String message) throws IOException {
        String whole = result("avgt", 100, 1, 0);
        Output output = compare(whole, whole.replace(text, replacement));

        assertThat(output.status()).isEqualTo(2);
        assertThat(output.err().lines()).singleElement().asString().contains(message);
    }

    private Output compare(String before, String after) throws IOException {
        return BenchmarksJar.run(
                Map.of(),
                "compare",
                Files.writeString(work.resolve("a.json"), before),
                Files.writeString(work.resolve("b.json"), after));
    }

    private static String result(String mode, double score, double error, double bytes) {
        return """
                [{"benchmark": "a.B.c", "mode": "%s", "forks": 2,
                  "primaryMetric": {"score": %s, "scoreError": %s, "scoreUnit": "ns/op"},
                  "secondaryMetrics": {"gc.alloc.rate.norm": {"score": %s}}}]
                """.formatted(mode, score, error, bytes);
    }
}
