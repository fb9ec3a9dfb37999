package io.verbs4j.check.fabric;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import io.verbs4j.check.fabric.SimulatedCluster.Kind;
import io.verbs4j.check.fabric.SimulatedCluster.Planted;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.PortResult;
import io.verbs4j.check.model.PortResult.State;
import io.verbs4j.cli.Main;
import io.verbs4j.results.export.HostReasons;
import io.verbs4j.results.export.PrometheusText;
import io.verbs4j.results.stored.CheckResult;
import io.verbs4j.results.stored.StoredResult;
import io.verbs4j.testing.Output;
import io.verbs4j.tools.support.ExitStatus;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code report} and {@code compare} make of the files of simulated clusters. */
class StoredClusterTest {
    @TempDir
    Path work;

    static SimulatedCluster cluster(int hosts, int rails, Planted... faults) {
        SimulatedCluster cluster = new SimulatedCluster(hosts, rails, 16, new SplittableRandom(faults.length));
        cluster.planted.addAll(List.of(faults));
        return cluster;
    }

    @ParameterizedTest
    @EnumSource(Kind.class)
    void noHostWithAFaultIsSaidToHavePassed(Kind kind) {
        CheckRun result = cluster(64, 2, new Planted(kind, 7, 1)).runQuickly(work.resolve("run.json"), true);
        List<String> states = new String(HostReasons.ofEveryHost(result, Set.of()), UTF_8)
                .lines()
                .map(line -> line.split("\t", -1)[1])
                .toList();

        assertThat(states).hasSize(64);
        // A slow uplink is no fault of the hosts under it.
        assertThat(states.get(7).equals("passed") && kind != Kind.UPLINK_SLOW).isFalse();
        assertThat(kind.isOfHost() ? Collections.frequency(states, "passed") : 63)
                .isEqualTo(63);
    }

    private Path store(String name, Planted... faults) {
        return cluster(64, 2, faults)
                .store(work.resolve(name), true, "--quick", "--tclass=96", "-q2", "--json=" + work.resolve(name));
    }

    private static Output verbs4j(Object... words) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status = Main.run(
                Stream.of(words).map(String::valueOf).toArray(String[]::new),
                new PrintStream(out, true, UTF_8),
                new PrintStream(err, true, UTF_8));
        return new Output(status, out.toString(UTF_8), err.toString(UTF_8));
    }

    private static CheckRun read(Path file) {
        return ((CheckResult) StoredResult.read(file)).checks();
    }

    private String page(Object... arguments) throws IOException {
        Path page = work.resolve("page.html");
        verbs4j(Stream.concat(Stream.of("report", "-o", page), Stream.of(arguments))
                        .toArray())
                .requireSuccess();
        return Files.readString(page);
    }

    @ParameterizedTest
    @CsvSource({
        "PORT_DOWN, DEAD",
        "PORT_MISSING, DEAD",
        "PORT_SILENT, DEAD",
        "PORT_SLOW, SLOW",
        "PORT_NARROW, SLOW",
        "PCIE_NARROW, SLOW",
        "BAD_CABLE, FAULTY"
    })
    void onlyTheSickPortIsMarkedEvenIfTheRunWasCutShort(Kind kind, State state) {
        for (boolean finishes : List.of(true, false)) {
            CheckRun result = read(cluster(64, 2, new Planted(kind, 7, 1)).store(work.resolve("run.json"), finishes));

            assertThat(result.status()).isEqualTo(finishes ? ExitStatus.FAILED : ExitStatus.NOT_CHECKED);
            assertThat(result.findings())
                    .filteredOn(Finding::isFault)
                    .extracting(fault -> fault.subject().name())
                    .containsOnly("node7 mlx5_1");
            assertThat(result.ports().filter(port -> port.state() != State.PASSED))
                    .extracting(port -> port.host, port -> port.device, PortResult::rail, PortResult::state)
                    .containsExactly(tuple("node7", "mlx5_1", "rail #2", state));
        }
    }

    @ParameterizedTest
    @CsvSource({"0, FAILED, 2", "1, FAILED, 2", "32, NOT_CHECKED, 0"})
    void aFileReadsBackAsTheRunThatWroteIt(int absent, ExitStatus status, int drained) {
        SimulatedCluster cluster = absent == 32
                ? cluster(64, 2)
                : cluster(
                        64,
                        2,
                        new Planted(Kind.PCIE_NARROW, 7, 1),
                        new Planted(Kind.BAD_CABLE, 9, 0),
                        new Planted(Kind.LEAF_SLOW, 20, 0));
        IntStream.range(64 - absent, 64)
                .forEach(rank -> cluster.absent.put(rank, Finding.fail("absent", "never joined.", "")));
        CheckRun live = cluster.runQuickly(work.resolve("run.json"), true);
        CheckRun stored = read(work.resolve("run.json"));

        assertThat(List.of(live.status(), stored.status())).containsOnly(status);
        assertThat(stored.hostsToDrain()).hasSize(drained).isEqualTo(live.hostsToDrain());
        assertThat(stored.findings().toString()).isEqualTo(live.findings().toString());
        assertThat(stored.ports().map(PortResult::state))
                .isEqualTo(live.ports().map(PortResult::state).toList());
        assertThat(stored.ports().mapToDouble(port -> port.best().writeGbps()).toArray())
                .containsExactly(
                        live.ports()
                                .mapToDouble(port -> port.best().writeGbps())
                                .toArray(),
                        within(0.001));
    }

    @Test
    void compareTakesAHostThatIsAbsentForNeitherCuredNorNewlyAbsent() {
        SimulatedCluster cluster = cluster(8, 1);
        cluster.absent.put(7, Finding.fail("absent", "never joined.", ""));
        Path absent = cluster.store(work.resolve("absent.json"), true);
        Path sick = cluster(8, 1, new Planted(Kind.BAD_CABLE, 7, 0)).store(work.resolve("sick.json"), true);

        assertThat(verbs4j("compare", sick, absent).out())
                .contains("did not finish its checks")
                .doesNotContain("No longer");
        assertThat(verbs4j("compare", absent, absent).out()).doesNotContain("CHANGED");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--qiuck", "--seconds=x", "--json", "--json=GOOD"})
    void aRefusedCommandLeavesNoEarlierListAndKeepsItsInputs(String mistake) throws IOException {
        Path good = store("good.json");
        Path bad = Files.writeString(work.resolve("bad"), "node7\n");

        assertThat(verbs4j(
                                "fabric",
                                mistake.replace("GOOD", good.toString()),
                                "--peers=a,b",
                                "--rank=0",
                                "--bad-nodes",
                                bad,
                                "--expect",
                                good)
                        .status())
                .isEqualTo(2);
        assertThat(bad).isEmptyFile();
        assertThat(good).isNotEmptyFile();
    }

    @Test
    void eachFaultIsASeriesOfItsOwn() {
        CheckRun result = read(store(
                "run.json",
                new Planted(Kind.LEAF_SLOW, 0, 0),
                new Planted(Kind.LEAF_SLOW, 50, 1),
                new Planted(Kind.HOST_SLOW, 30, -1)));

        assertThat(new String(PrometheusText.of(result), UTF_8)
                        .lines()
                        .filter(line -> line.startsWith("verbs4j_check_fault")))
                .hasSizeGreaterThanOrEqualTo(4)
                .hasSameSizeAs(
                        result.findings().stream().filter(Finding::isFault).toList())
                .anyMatch(line -> line.contains("device=\"mlx5_1\",host=\"node30\""));
    }

    @Test
    void aSwitchsFaultMarksItsPortsButBlamesNone() {
        CheckRun result = read(store("run.json", new Planted(Kind.LEAF_SLOW, 16, 0)));

        assertThat(result.ports().filter(port -> port.state() != State.PASSED))
                .hasSizeBetween(12, 16)
                .allSatisfy(port -> {
                    assertThat(port.state()).isEqualTo(State.NETWORK);
                    assertThat(Integer.parseInt(port.host.substring(4))).isBetween(16, 31);
                });
    }

    @Test
    void aSuspectHasItsEvidenceAndItsCommandsBeforeTheGrid() throws IOException {
        String page = page(store("run.json", new Planted(Kind.PORT_SLOW, 7, 1)));

        assertThat(page.substring(0, page.indexOf("Hosts and rails")))
                .contains(
                        "FAIL: ",
                        "2026-01-02 03:04:05 UTC",
                        "0200:0000:0007:0001",
                        "28.39.1002",
                        "Suspect: node7 mlx5_1.</h1>",
                        "MT4129<td>MT_0000000838<td>0000:18:00.0<td>1<td>mlx5_core 24.10")
                .containsPattern("node7 mlx5_1<td>slow<td>1[89]\\d")
                .containsPattern("mlx5_1<td>passed<td>3[789]\\d")
                .containsPattern("<code>ib_write_bw -d mlx5_1 -i 1 -q 2 -s 65536 --tclass 96 .* node\\d+</code>");
        assertThat(page)
                .contains("Write bandwidth, Gb/s", "Write latency, µs")
                .doesNotContain("http:", "https:", "<script", work.toString());
    }

    @Test
    void namesStayTextInThePageAndInItsCommands() throws IOException {
        Path file = store("run.json", new Planted(Kind.PORT_SLOW, 7, 1));
        Files.writeString(
                file,
                Files.readString(file)
                        .replace("node", "<b x=\\\"$(y)'>")
                        .replace("mlx5", "<i>;")
                        .replace("rail #", "<u>")
                        .replace("0.1.0", "<s>"));

        assertThat(page(file, "--baseline", file))
                .doesNotContain("<b x", "<i>", "<u>", "<s>", "x=\"$")
                .contains("-d '&lt;i&gt;;_1'", " '&lt;b x=&quot;$(y)'\\''&gt;");
    }

    @Test
    void compareSeesPairsAcrossSwitchesSlowDownWhileEachPortKeepsItsBest() throws IOException {
        Path healthy = store("healthy.json");
        Path slower = Files.write(
                work.resolve("slower.json"),
                Files.readAllLines(healthy).stream()
                        .map(line -> line.matches("\\{\"round\":[2-5].*")
                                ? line.replaceAll("(gbps\":)3[0-9]{2}", "$1340")
                                : line)
                        .toList());

        assertThat(verbs4j("compare", healthy, slower).out().lines().filter(line -> line.startsWith("WORSE")))
                .anyMatch(line -> line.contains("the slowest quarter"));
    }

    @Test
    void compareFailsOnlyOnWhatGotWorse() throws IOException {
        Planted old = new Planted(Kind.PORT_SILENT, 3, 0);
        Path healthy = store("healthy.json");
        Path one = store("one.json", old);
        Path two = store("two.json", old, new Planted(Kind.PCIE_NARROW, 7, 1));

        Output worse = verbs4j("compare", one, two);
        assertThat(worse.status()).isOne();
        assertThat(worse.out()).contains("WORSE    node7 mlx5_1: the PCIe link went from 32 GT/s x16 to 32 GT/s x4.");
        assertThat(worse.out().lines().filter(line -> line.startsWith("WORSE")))
                .allMatch(line -> line.contains("node7"));
        assertThat(verbs4j("compare", two, one).requireSuccess().out()).contains("BETTER", "but the run still fails");
        assertThat(verbs4j("compare", one, healthy).requireSuccess().out())
                .contains("No longer reported: Suspect: rank 3");
        assertThat(page(two, "--baseline", one))
                .contains("NEW · Suspect: rank 7", "slow changed")
                .doesNotContain("NEW · Suspect: rank 3");

        Output cutShort = verbs4j("compare", healthy, cluster(64, 2).store(work.resolve("short.json"), false));
        assertThat(cutShort.status()).isEqualTo(2);
        assertThat(cutShort.out()).contains("did not finish");
    }
}
