package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Rdma;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Monitors on hosts of the mlx5 rig. */
@Mlx5Rig.Required
class RigMonitorTest {
    private static final String TWO_RAILS = "mlx5_0 fabric=1;mlx5_1 fabric=2";
    private static final String LOST = "probes_lost_total";

    @TempDir
    Path directory;

    private final List<Integer> ports = RunningMonitor.freePorts(2);

    private RunningMonitor start(int index, String devices, String options) {
        return new RunningMonitor(RigHost.paced(devices, index), ports, index, options);
    }

    @Test
    void showsEachPortAndCountsLossOnlyOnTheRailThatIsCut() {
        try (RunningMonitor one = start(0, TWO_RAILS + " counters=symbol_error:7;mlx5_2 state=down", "");
                RunningMonitor _ = start(1, "mlx5_0 fabric=1;mlx5_1 fabric=3", "")) {
            one.awaitAtLeast(5, LOST, "mlx5_1");

            assertThat(one.sum("round_trip_seconds_count", "mlx5_1")).isZero();
            assertThat(one.sum("probes_total", "mlx5_0")).isPositive();
            assertThat(one.sum(LOST, "mlx5_0")).isZero();
            assertThat(one.sum("port_active")).isEqualTo(2);
            assertThat(one.sum("port_rate_bytes_per_second", "mlx5_0")).isEqualTo(1.25e9);
            assertThat(one.sum("port_events_total", "mlx5_1", "symbol_error")).isEqualTo(7);
            assertThat(one.page("/metrics")).contains("counter=\"link_downed\"");
            assertThat(one.page("/healthz")).isEqualTo("ok\n");
            assertThatThrownBy(() -> new Socket(Rdma.address(), one.metricsPort).close())
                    .hasMessageContaining("refused");
        }
    }

    @Test
    @Tag("slow")
    void aPortThatIsDownOnAnotherKindOfHostCostsTheOthersNoProbe() throws IOException, InterruptedException {
        Path cut = directory.resolve("cut");
        String otherKind = "ibp0 fabric=1 pci=0000:41:00.0 cut=" + cut + ";ibp1 fabric=2 pci=0000:42:00.0";
        try (RunningMonitor one = start(0, TWO_RAILS, "")) {
            try (RunningMonitor other = start(1, otherKind, "")) {
                one.awaitAnswers("mlx5_1", 5);
                other.awaitAnswers("ibp1", 5);
                Files.createFile(cut);
                one.awaitAnswers("mlx5_1", 100);
                other.awaitAnswers("ibp1", 20);
                assertThat(one.sum(LOST, "mlx5_1") + other.sum(LOST, "ibp1")).isZero();
            }
            // This one has never seen the right order.
            try (RunningMonitor restarted = start(1, otherKind, "")) {
                restarted.awaitAnswers("ibp1", 20);
                assertThat(restarted.sum(LOST)).isZero();
            }
        }
    }

    @Test
    @Tag("slow")
    void aDeadPortOnTheOnlyHostOfItsKindLosesProbes() {
        String otherKind =
                "ibp0 state=down pci=0000:40:00.0;ibp1 fabric=9 pci=0000:41:00.0;ibp2 fabric=1 pci=0000:42:00.0";
        try (RunningMonitor one = start(0, TWO_RAILS, "");
                RunningMonitor other = start(1, otherKind, "")) {
            other.awaitAnswers("ibp2", 400); // Guesses count only after the first turn.
            other.awaitAtLeast(5, LOST, "ibp1");

            assertThat(one.sum(LOST, "mlx5_0") + other.sum(LOST, "ibp2")).isZero();
        }
    }

    @Test
    @Tag("slow")
    void surplusPortsAreProbedAndADeadOneLosesItsProbes() {
        String larger = "ibp0 fabric=9 pci=0000:40:00.0;ibp1 fabric=1 pci=0000:41:00.0;ibp2 fabric=1 pci=0000:42:00.0";
        try (RunningMonitor one = start(0, "mlx5_0 fabric=1", "");
                RunningMonitor other = start(1, larger, "")) {
            other.awaitAnswers("ibp1", 400); // Guesses count only after the first turn.
            other.awaitAnswers("ibp2", 400);
            other.awaitAtLeast(5, LOST, "ibp0");

            assertThat(one.sum(LOST) + other.sum(LOST, "ibp1") + other.sum(LOST, "ibp2"))
                    .isZero();
        }
    }

    @Test
    void watchesTheLivePortsAmongManyThatAreDownAndOutlastsStalledClients() throws IOException {
        String planes = IntStream.range(0, 70)
                .mapToObj(index -> "mlx5_" + index + (index < 68 ? " state=down" : " fabric=" + index))
                .collect(Collectors.joining(";"));
        List<Socket> stalled = new ArrayList<>();
        try (RunningMonitor one = start(0, planes, "");
                RunningMonitor other = start(1, planes, "")) {
            for (int index = 0; index < 400; index++) {
                stalled.add(new Socket(
                        InetAddress.getLoopbackAddress(), index % 4 == 0 ? ports.getFirst() : one.metricsPort));
                if (index % 2 == 1) {
                    stalled.getLast().getOutputStream().write('G');
                }
            }

            assertThat(one.page("/healthz")).isEqualTo("ok\n");
            other.awaitAnswers("mlx5_69", 3);
            assertThat(one.page("/metrics").lines().filter(line -> line.startsWith("verbs4j_monitor_port_active")))
                    .hasSize(70);
        } finally {
            for (Socket socket : stalled) {
                socket.close();
            }
        }
    }

    @Test
    @Tag("slow")
    void leavesVirtualFunctionsToJobsUnlessItHasNothingElse() {
        String functions = "mlx5_0;mlx5_1 physfn=mlx5_0";
        try (RunningMonitor host = start(0, functions, "");
                RunningMonitor pod = start(1, functions, "--exclude mlx5_0")) {
            pod.awaitAnswers("mlx5_1", 3);

            assertThat(host.page("/metrics")).contains("mlx5_0").doesNotContain("mlx5_1");
            assertThat(pod.sum("port_best_rate_bytes_per_second")).isPositive();
        }
    }

    @Test
    @Tag("slow")
    void probesALinkLocalPortOnlyIfItsGidIsNamed() {
        String linkLocal = "mlx5_0 link=roce address=fe80::";
        changeLinkLocalAddresses("add");
        try {
            try (RunningMonitor plain = start(0, linkLocal + 1, "")) {
                Pair.await(() -> plain.process.errSoFar().contains("only a link-local address"));
                assertThat(plain.sum("port_active")).isOne();
            }
            try (RunningMonitor one = start(0, linkLocal + 1, "-x 3");
                    RunningMonitor _ = start(1, linkLocal + 2, "-x 3")) {
                one.awaitAnswers("mlx5_0", 3);
            }
        } finally {
            changeLinkLocalAddresses("delete");
        }
    }

    private static void changeLinkLocalAddresses(String verb) {
        for (String address : List.of("fe80::1/64", "fe80::2/64")) {
            Program.run(Map.of(), "ip", "address", verb, address, "dev", "lo").requireSuccess();
        }
    }

    @Test
    @Tag("slow")
    void aRoundTripIsTheWiresDelayAndTheProbesShowAsTraffic() {
        List<RunningMonitor> both = IntStream.range(0, 2)
                .mapToObj(index -> new RunningMonitor(
                        RigHost.paced("mlx5_0", index, "env", "MLX5RIG_RTT_NS=40000000"), ports, index, ""))
                .toList();
        try (RunningMonitor one = both.getFirst();
                RunningMonitor _ = both.getLast()) {
            one.awaitAnswers("mlx5_0", 50);
            one.awaitAtLeast(1000, "port_sent_bytes_total");

            // No round trip can be shorter than the wire's, and one that counted the wire twice would have 80 ms.
            assertThat(one.sum("round_trip_seconds_bucket", "le=\"0.01\"")).isZero();
            assertThat(one.sum("round_trip_seconds_sum") / one.sum("round_trip_seconds_count"))
                    .isBetween(0.039, 0.079);
        }
    }

    @Test
    @Tag("slow")
    void aPeerThatRestartsOrPausesLosesNoProbe() throws InterruptedException {
        try (RunningMonitor one = start(0, TWO_RAILS, "")) {
            try (RunningMonitor _ = start(1, TWO_RAILS, "")) {
                one.awaitAnswers("mlx5_1", 5);
            }
            try (RunningMonitor restarted = start(1, TWO_RAILS, "")) {
                one.awaitAnswers("mlx5_1", 20);
                restarted.process.signal("STOP");
                Thread.sleep(6000);
                restarted.process.signal("CONT");
                one.awaitAnswers("mlx5_1", 150);
                assertThat(restarted.sum(LOST)).isZero();
            }
            assertThat(one.sum(LOST)).isZero();
        }
    }

    @Test
    @Tag("slow")
    void outlivesResetsOfItsNicAndKeepsNoDescriptorOfThem() throws IOException {
        Path reset = directory.resolve("reset");
        try (RunningMonitor one = start(0, TWO_RAILS + " reset=" + reset, "");
                RunningMonitor other = start(1, TWO_RAILS, "")) {
            one.awaitAnswers("mlx5_1", 5);
            long before = descriptors(one);
            for (int resets = 1; resets <= 2; resets++) {
                Files.writeString(reset, "now");
                one.awaitAtLeast(resets, "port_failures_total", "mlx5_1");
                one.awaitAnswers("mlx5_1", 20);
                other.awaitAnswers("mlx5_1", 20);
            }

            assertThat(descriptors(one)).isEqualTo(before).isPositive();
            assertThat(one.sum("port_failures_total", "mlx5_0") + one.sum(LOST) + other.sum(LOST))
                    .isZero();
            assertThat(one.process.errSoFar())
                    .containsPattern("mlx5_1 port 1 failed.*(DEVICE_FAILED|reset or removed)");
            assertThat(one.page("/healthz")).isEqualTo("ok\n");
        }
    }

    /** Leaves out the sockets and the files of sysfs, which come and go. */
    private static long descriptors(RunningMonitor monitor) {
        ProcessHandle process = ProcessHandle.current()
                .children()
                .filter(child ->
                        child.info().commandLine().orElse("").contains("--metrics-port " + monitor.metricsPort))
                .findFirst()
                .orElseThrow();
        return Program.run(Map.of(), "ls", "-l", "/proc/" + process.pid() + "/fd/")
                .out()
                .lines()
                .filter(line -> line.contains("->") && !line.matches(".*(socket:|/sys/).*"))
                .count();
    }

    @Test
    @Tag("slow")
    void probesOnlyPeersThatHaveItsToken() throws IOException {
        String token = "--token-file " + Files.writeString(directory.resolve("token"), "0123456789abcdefghij");
        String roce = "mlx5_0 link=roce";
        try (RunningMonitor one = start(0, roce, token)) {
            try (RunningMonitor stranger = start(1, roce, "")) {
                Pair.await(() -> stranger.process.errSoFar().contains("the same --token-file"));
                Pair.await(() -> one.process.errSoFar().contains("Refused a connection"));
                assertThat(one.sum("probes_total") + stranger.sum("probes_total"))
                        .isZero();
            }
            try (RunningMonitor friend = start(1, roce, token)) {
                friend.awaitAnswers("mlx5_0", 5);
            }
        }
    }

    @Test
    @Tag("slow")
    void anOptionThatDoesNotFitAPortIsNoFailureOfItsDevice() {
        try (RunningMonitor one = start(0, "mlx5_0", "--pkey_index 1")) {
            Pair.await(() ->
                    one.process.errSoFar().contains("mlx5_0 port 1 is not probed. It has no partition at index 1"));
            assertThat(one.sum("port_failures_total")).isZero();
            assertThat(one.sum("port_active")).isOne();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--metrics-address 203.0.113.1 | Cannot serve metrics | an address of this host",
                "--probe-rate 0 | --probe-rate | from 1 to 10",
                "--peers a,b --discover c | cannot be used together | Drop one",
                "-d absent | absent | mlx5_0"
            })
    void namesABadOption(String options, String cause, String cure) {
        FailureTest.assertNotChecked(Runner.inProcess().run("monitor " + options), cause, cure);
    }

    @Test
    @Tag("slow")
    void watchesADeviceThatWasStuckAtItsStartOnceThatAnswers() throws IOException {
        Path stall = Files.createFile(directory.resolve("stall"));
        try (RunningMonitor one = start(0, TWO_RAILS + " stall=" + stall, "")) {
            one.awaitAtLeast(1, "device_stuck", "mlx5_1");
            Files.delete(stall);
            one.awaitAtLeast(1, "port_active", "mlx5_1");

            assertThat(one.sum("device_stuck")).isZero();
            assertThat(one.process.errSoFar()).contains("The driver of mlx5_1 answers again.");
        }
    }
}
