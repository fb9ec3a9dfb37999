package io.verbs4j.check.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.baseline.MadeUpHosts;
import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.support.Documents;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RecentEventsCheckTest {
    @TempDir
    Path directory;

    private List<Finding> examine(String file) throws IOException {
        Files.writeString(MonitorState.fileIn(directory), file);
        return new RecentEventsCheck().examine(host());
    }

    private Host host() {
        return new Host(
                directory,
                MadeUpHosts.host(2, _ -> {}),
                Host.Demands.NONE,
                Remembered.read(directory, directory, Instant.ofEpochSecond(10_000)));
    }

    /** The file is a sample of version 1, which every later release must read. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    ''               | ''               | ''   | ''
    6000, 20000      | 6000, 20000      | ''   | ''
    9000             | 9000             | ''   | REPAIR
    ''               | ''               | 9000 | REPAIR
    9000, 9010, 9100 | 9000, 9010, 9100 | ''   | REPAIR
    7000, 8000, 9000 | 9000             | ''   | REPAIR
    7000, 8000, 9000 | 7000, 8000, 9000 | ''   | DRAIN
    """)
    void onlyALinkThatFailsAgainAndAgainIsDrained(String downs, String briefDowns, String failures, String action)
            throws IOException {
        List<Finding> findings = examine("""
    {"format_version": 1, "ports": [
      {"device": "mlx5_1", "port": 1, "best_gbps": 400.0, "downs": [%s], "brief_downs": [%s], "failures": [%s]}]}
    """.formatted(downs, briefDowns, failures));

        assertThat(findings.stream().map(each -> each.subject().device() + " " + each.action()))
                .isEqualTo(action.isEmpty() ? List.of() : List.of("mlx5_1 " + action));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "null",
                "{\"format_version\": 2, \"ports\": []}",
                "{\"format_version\": 1, \"ports\": [null]}"
            })
    void aFileThatCannotBeReadFailsNothing(String file) throws IOException {
        assertThat(examine(file)).singleElement().matches(Finding::isUnchecked);
    }

    @ParameterizedTest
    @CsvSource({"'7000, 8000', 9900", "9300, 9300"})
    void aStormOfFlapsHidesNoEarlierOne(String earlier, int start) throws IOException {
        KnownPort port = new KnownPort("mlx5_1", 1, 400, List.of(), List.of(), List.of(), null, false, List.of());
        for (Instant time : Stream.concat(
                        Stream.of(earlier.split(", ")).map(Integer::valueOf),
                        IntStream.range(0, 3 * (10_000 - start)).mapToObj(step -> start + step / 3))
                .map(Instant::ofEpochSecond)
                .toList()) {
            port = port.withDown(time).withUp(time);
        }

        assertThat(port.downs()).hasSize(100);
        assertThat(examine(Documents.MAPPER.writeValueAsString(new MonitorState(1, "", List.of(), List.of(port)))))
                .singleElement()
                .matches(finding -> finding.action() == Finding.Action.DRAIN)
                .matches(finding -> finding.text().contains("at least 100 times"));
    }

    @ParameterizedTest
    @CsvSource({"10, DRAIN", "120, REPAIR"})
    void aSwitchThatRestartsThreeTimesDrainsNobody(int secondsDown, Finding.Action action) throws IOException {
        KnownPort port = new KnownPort("mlx5_1", 1, 400, List.of(), List.of(), List.of(), null, false, List.of());
        for (int time = 7000; time <= 9000; time += 1000) {
            port = port.withDown(Instant.ofEpochSecond(time)).withUp(Instant.ofEpochSecond(time + secondsDown));
        }

        assertThat(examine(Documents.MAPPER.writeValueAsString(new MonitorState(1, "", List.of(), List.of(port)))))
                .extracting(Finding::action)
                .containsExactly(action);
    }

    @ParameterizedTest
    @CsvSource({"'7000, 8000, 9000', 1", "9000, 0"})
    void onlyALinkThatKeepsFlappingFailsATestAndOnlyOnItsOwnHost(String downs, int faults) throws IOException {
        Files.writeString(MonitorState.fileIn(directory), """
    {"format_version": 1, "ports": [
      {"device": "mlx5_1", "port": 1, "best_gbps": 400.0, "downs": [%1$s], "brief_downs": [%1$s], "failures": []}]}
    """.formatted(downs));
        HostCheck check = new RecentEventsCheck();
        Host elsewhere = Host.of(MadeUpHosts.host(2, _ -> {}));

        assertThat(check.examineBeforeTests(host()))
                .hasSize(1)
                .filteredOn(Finding::isFault)
                .hasSize(faults);
        assertThat(check.examineBeforeTests(elsewhere)).isEmpty();
    }
}
