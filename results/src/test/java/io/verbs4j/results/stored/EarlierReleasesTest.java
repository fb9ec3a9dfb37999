package io.verbs4j.results.stored;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.verbs4j.check.json.VerifyDocument;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.check.model.Finding;
import io.verbs4j.results.compare.Change;
import io.verbs4j.results.compare.Comparison;
import io.verbs4j.results.compare.Tolerance;
import io.verbs4j.testing.Project;
import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.ExitStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files of earlier releases have the same result as if this release had written them. */
class EarlierReleasesTest {
    @TempDir
    Path work;

    private static Path sample(String name) {
        return Project.file("results/src/test/resources/" + name);
    }

    private static CheckRun read(Path file) {
        return ((CheckResult) StoredResult.read(file)).checks();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        dc8ce8c/devices.json | PASSED | ''
        dc8ce8c/doctor.json | PASSED | ''
        dc8ce8c/verify.json | FAILED | write bandwidth: THIS_HOST mlx5_0 with PEER mlx5_0; read bandwidth: THIS_HOST mlx5_0 with PEER mlx5_0
        dc8ce8c/verify-not-started.json | NOT_CHECKED | ''
        dc8ce8c/fabric.json | FAILED | slow: node1 dev0
        dc8ce8c/fabric-absent.json | FAILED | absent: 127.0.0.1:18602
        1fe7d2a/devices.json | PASSED | ''
        1fe7d2a/doctor.json | FAILED | link rate: node0 mlx5_0; port: node0 mlx5_1
        1fe7d2a/doctor-strict.json | FAILED | port: node0 mlx5_1
        1fe7d2a/verify.json | FAILED | write bandwidth: node0 mlx5_0 with node1 mlx5_0; read bandwidth: node0 mlx5_0 with node1 mlx5_0; counters: node1 mlx5_1; link rate: node1 mlx5_0
        1fe7d2a/fabric.json | FAILED | port: node1 mlx5_0; unreachable: node3 mlx5_1
        1fe7d2a/fabric-half-absent.json | NOT_CHECKED | ''
        """)
    void faultsGetTheirSubjects(String name, ExitStatus status, String faults) {
        CheckRun result = read(sample(name));

        assertThat(result.status()).isEqualTo(status);
        assertThat(result.allFindings().stream()
                        .filter(Finding::isFault)
                        .map(fault -> fault.check() + ": " + fault.subject().name())
                        .collect(Collectors.joining("; ")))
                .isEqualTo(faults);
    }

    @ParameterizedTest
    @ValueSource(strings = {"dc8ce8c/doctor.json", "dc8ce8c/verify.json", "1fe7d2a/doctor.json", "1fe7d2a/verify.json"})
    void noSentenceIsLost(String name) throws IOException {
        assertThat(read(sample(name)).allFindings())
                .extracting(Finding::detail)
                .containsExactlyInAnyOrderElementsOf(
                        Documents.MAPPER.readTree(sample(name).toFile()).findValuesAsText("detail"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"1fe7d2a/bandwidth.json", "1fe7d2a/latency.json", "1fe7d2a/latency.hlog"})
    void toolsFilesHaveTheirFigures(String name) {
        ToolResult result = (ToolResult) StoredResult.read(sample(name));

        assertThat(Stream.concat(
                        result.rates().stream().map(ToolResult.Rate::gigabits),
                        result.latencies().stream().map(ToolResult.Times::mean)))
                .singleElement()
                .matches(figure -> figure > 0);
    }

    @Test
    void aPairIsWrittenAndReadAgainUnchanged() throws IOException {
        CheckRun result = read(sample("1fe7d2a/verify.json"));
        CheckRun again = read(Files.write(work.resolve("new.json"), Documents.pretty(VerifyDocument.of(result))));

        assertThat(again.allFindings()).isEqualTo(result.allFindings());
        assertThat(again.rails()).isEqualTo(result.rails());
    }

    @ParameterizedTest
    @CsvSource({"This side has no rail., rails", "The peer at node2 closed the connection., broken"})
    void aWholeHostsFaultGetsTheCheckThatItHasToday(String example, String check) throws IOException {
        ObjectNode file = (ObjectNode)
                Documents.MAPPER.readTree(sample("dc8ce8c/fabric.json").toFile());
        ((ObjectNode) file.path("suspects").get(0)).put("example", example).putArray("rails");

        assertThat(read(Files.write(work.resolve("old.json"), Documents.pretty(file)))
                        .findings())
                .extracting(fault -> fault.check() + ": " + fault.subject().name())
                .containsExactly(check + ": node1");
    }

    /** The same check fails as often as before, or on the same rail, but in another place. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "1fe7d2a/verify.json | On node1 (the peer): mlx5_1 port 1 had | On node0 (this host): mlx5_1 port 1 had",
                "1fe7d2a/doctor.json | mlx5_1 port 1 is down, but | mlx5_7 port 1 is missing, but"
            })
    void theSameCheckFailingElsewhereIsARegression(String name, String before, String after) throws IOException {
        Path changed = Files.writeString(
                work.resolve("new.json"), Files.readString(sample(name)).replace(before, after));

        assertThat(new Comparison(StoredResult.read(sample(name)), StoredResult.read(changed), new Tolerance(5, 5))
                        .changes())
                .anyMatch(change -> change.direction() == Change.Direction.WORSE
                        && change.text().contains(after));
    }

    @ParameterizedTest
    @ValueSource(strings = {"devices.json", "doctor.json", "verify.json", "fabric.json"})
    void everyKeyOfAnEarlierReleaseIsKnownToExpect(String name) {
        for (String release : List.of("dc8ce8c/", "1fe7d2a/")) {
            assertThat(StoredResult.readExpected(sample(release + name))).isInstanceOf(CheckResult.class);
        }
    }
}
