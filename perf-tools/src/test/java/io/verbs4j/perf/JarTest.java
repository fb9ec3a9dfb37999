package io.verbs4j.perf;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Output;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The jars as users run them. */
class JarTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    static Stream<Arguments> everyJavaAndTool() {
        return Project.everyJava().stream()
                .flatMap(java -> Stream.of(
                                "ib-write-bw",
                                "ib-read-bw",
                                "ib-atomic-bw",
                                "ib-write-lat",
                                "ib-read-lat",
                                "ib-atomic-lat")
                        .map(tool -> Arguments.of(java, tool)));
    }

    @ParameterizedTest
    @MethodSource("everyJavaAndTool")
    void runsWithoutFlagsOrWarningsAgainstTheSubcommand(String java, String tool) {
        Runner jar = Runner.jar(standIn.set("LAST_BYTE", 1).environment(), java);
        Pair pair = Pair.run(jar, "verbs4j " + tool, jar, tool + " " + Pair.LOOPBACK)
                .requireSuccess();

        assertThat(pair.client().rows()).hasSize(1);
        assertThat((pair.client().err() + pair.server().err()).lines()).allMatch(line -> line.startsWith(tool + ": "));
    }

    @Test
    void printsPerftestsLayoutInAnyLocale() throws IOException {
        standIn.set("LAST_BYTE", 1).set("DEVICES", "name=rxe0,link=ethernet,gid=1/v2/127.0.0.1/1");
        Runner jar = Runner.jar(standIn.environment(), Project.java(), "-Duser.language=ar", "-Duser.country=EG");
        Pair bandwidth = Pair.run(jar, "ib-write-bw -s 4096 -n 50", jar, "ib-write-bw -s 4096 -n 50 " + Pair.LOOPBACK);
        Pair latency = Pair.run(jar, "ib-write-lat -n 20", jar, "ib-write-lat -n 20 " + Pair.LOOPBACK);

        assertThat(layout(bandwidth.client().out())).isEqualTo(layoutOfCapture("6.06-write_bw-client"));
        assertThat(layout(bandwidth.server().out())).isEqualTo(layoutOfCapture("6.06-write_bw-server"));
        assertThat(layout(latency.client().out())).isEqualTo(layoutOfCapture("6.06-write_lat-client"));
    }

    @ParameterizedTest
    @CsvSource({
        "6.29-write_bw-b-report-both-client, ib-write-bw -s 1024 -n 20 -b --report-both",
        "6.29-atomic_lat-client, ib-atomic-lat -n 20",
        "6.29-read_lat-D-client, ib-read-lat -D 1",
        "6.29-send_bw-server, ib-send-bw -s 4096 -n 50"
    })
    void printsTheNewerModesAsPerftestDoes(String capture, String command) throws IOException {
        standIn.set("DEVICES", "name=rxe0,vendor=0xffffff,link=ethernet,gid=1/v2/127.0.0.1/1");
        Pair pair = Pair.of(command);
        // 6.29 has a few more settings, which we lack.
        List<String> expected = layoutOfCapture(capture).stream()
                .map(line -> line.replaceAll("\t\t(Lock-free|Using Enhanced).*", ""))
                .filter(line -> !line.matches("Disabling.*| WARNING.*| CQE Poll.*| NUMA node.*"))
                .toList();
        List<String> ours = layout((capture.endsWith("server") ? pair.server() : pair.client()).out());

        assertThat(ours)
                .isEqualTo(
                        expected.get(1).equals(expected.getFirst()) ? expected.subList(1, expected.size()) : expected);
    }

    @Test
    void namesThePackageWhenLibibverbsWillNotLoad(@TempDir Path libraries) throws IOException {
        // The loader stops at the first file of that name, so an unusable one hides the system's.
        Files.writeString(libraries.resolve("libibverbs.so.1"), "");
        Output output =
                Runner.jar(Map.of("LD_LIBRARY_PATH", libraries.toString())).run("ib-write-bw -p " + Pair.freePort());

        assertThat(output.status()).isOne();
        assertThat(output.err()).contains("libibverbs1", "scripts/demo").doesNotContain("\tat ");
    }

    private static List<String> layoutOfCapture(String name) throws IOException {
        String captured = Files.readString(Project.file("perf-tools/src/test/resources/output/" + name + ".txt"));
        return layout(captured.replace("MB/sec", "MiB/sec"));
    }

    /** Masks the numbers, and the padding of result rows, which differs between perftest's own versions. */
    private static List<String> layout(String text) {
        return text.lines()
                .map(line -> line.replaceAll("0x[0-9a-f]+|[0-9][0-9.]*", "#"))
                .map(line ->
                        line.matches("[#\\s]+") ? line.replaceAll("\\s+", " ").stripTrailing() : line)
                .toList();
    }
}
