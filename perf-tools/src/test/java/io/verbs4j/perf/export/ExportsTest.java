package io.verbs4j.perf.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.ExitStatus;
import io.verbs4j.perf.support.RunInfo;
import io.verbs4j.perf.support.ToolException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

class ExportsTest {
    private static final RunInfo RUN = new RunInfo("2026-01-02T03:04:05Z", "1.0", List.of());
    private static final String ODD = "a\"<b>&\\";

    private static CheckSummary failed() {
        CheckSummary.Check check = new CheckSummary.Check(ODD, "mlx5_0", Finding.fail("link rate", ODD + "\u0001"));
        return new CheckSummary(
                ExitStatus.FAILED,
                "FAIL",
                List.of(check, check, new CheckSummary.Check("", "", Finding.warn("firmware", "It is old."))),
                Map.of(),
                List.of(new CheckSummary.DeviceFigures("n1", "mlx5_0", 8, 0, 0, 3)
                        .best(new CheckSummary.DeviceFigures("n1", "mlx5_0", 4, 0, 0, 2))),
                List.of());
    }

    @Test
    void metricsAreInBaseUnitsAndLeaveOutWhatWasNotMeasured() {
        assertThat(new String(PrometheusText.of("fabric", RUN, failed()), UTF_8)
                        .lines()
                        .filter(line -> !line.startsWith("#")))
                .containsExactly(
                        "verbs4j_check_bandwidth_bytes_per_second{command=\"fabric\",device=\"mlx5_0\",host=\"n1\",verb=\"write\"} 1.0E9",
                        "verbs4j_check_exit_status{command=\"fabric\"} 1.0",
                        "verbs4j_check_fault{cause=\"link rate\",command=\"fabric\",device=\"mlx5_0\",host=\"a\\\"<b>&\\\\\"} 1.0",
                        "verbs4j_check_latency_seconds{command=\"fabric\",device=\"mlx5_0\",host=\"n1\",verb=\"read\"} 2.0E-6",
                        "verbs4j_check_passed{command=\"fabric\"} 0.0",
                        "verbs4j_check_start_timestamp_seconds{command=\"fabric\",version=\"1.0\"} 1.767323045E9",
                        "verbs4j_check_warnings{command=\"fabric\"} 1.0");
    }

    @Test
    void junitCasesHaveDistinctNamesAndTheirTextStaysText() throws Exception {
        Element suite = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(JunitXml.of("fabric", RUN, failed())))
                .getDocumentElement();
        NodeList cases = suite.getElementsByTagName("testcase");

        assertThat(suite.getAttribute("failures")).isEqualTo("3");
        assertThat(IntStream.range(0, cases.getLength())
                        .mapToObj(index -> ((Element) cases.item(index)).getAttribute("name")))
                .containsExactly("verdict", "mlx5_0 link rate", "mlx5_0 link rate #2", "firmware");
        assertThat(cases.item(1).getTextContent()).isEqualTo(ODD + "?");
    }

    @Test
    void aRunThatCannotCheckLeavesNoEarlierPass(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("junit.xml"), "an earlier pass");
        Exports exports = new Exports(new Diagnostics("verbs4j", System.err));
        exports.add(file, summary -> JunitXml.of("verify", RUN, summary));

        assertThatThrownBy(() -> exports.guard(() -> {
                    throw new ToolException("The port is in use.");
                }))
                .hasMessage("The port is in use.");
        assertThat(file).content().contains("errors=\"1\"", "The port is in use.");
    }
}
