package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.Device;
import io.verbs4j.testing.Efa;
import io.verbs4j.testing.Output;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The checks on instances with EFA, with no options. Each device runs at 2.5 Gb/s, which a busy machine can sustain. */
@Efa.Required
@Tag(Efa.RIG)
@Tag(Efa.WRITES)
class RigEfaTest {
    /** The rig needs a core of its own to carry sends at the link's rate. */
    private static final String ANY_RATE = "--min-gbps 0.05";

    @TempDir
    Path directory;

    private static String instance(int devices, String keys) {
        return IntStream.range(0, devices)
                .mapToObj(index -> "efa_" + index + " card=efa width=1 " + keys)
                .collect(Collectors.joining(";"));
    }

    private String closedGroup() throws IOException {
        return "drop=" + Files.writeString(directory.resolve("closed"), "");
    }

    private static Output verify(String server, String client, String... options) {
        Pair pair = Pair.run(
                RigHost.paced(server, 0),
                "verbs4j verify",
                RigHost.paced(client, 1),
                "verbs4j verify 127.0.0.1 --seconds 1 " + String.join(" ", options));
        assertThat(pair.server().status())
                .as("%s", pair)
                .isEqualTo(pair.client().status());
        return pair.client();
    }

    @ParameterizedTest
    @CsvSource({"32, write, wrote and read back", "1, read, sent and read back", "1, none, sent itself"})
    void doctorPassesEachKindOfInstance(int devices, String kind, String transfer) {
        Output output = RigHost.jar(instance(devices, "rdma=" + kind))
                .run("verbs4j doctor --strict")
                .requireSuccess();

        assertThat(output.out().lines().filter(line -> line.matches("PASS +transfer .*" + transfer + ".*")))
                .hasSize(devices);
        assertThat(output.out()).doesNotContain("NCCL_IB_HCA", "LID", "rdma_cm");
    }

    @Test
    @Tag("slow")
    void doctorAndVerifyUseTheGpusOfBothVendors() {
        Map<String, String> environment = new HashMap<>(RigHost.with(instance(1, "rdma=read speed=2.5")));
        environment.put("STANDIN_AMD_GPUS", "1");
        Runner host = Runner.jar(environment);

        assertThat(host.run("verbs4j doctor").requireSuccess().out())
                .containsPattern("PASS +GPUDirect .*GPU 1 .Stand-in GPU")
                .containsPattern("PASS +GPUDirect .*AMD GPU 0 .Stand-in Instinct");
        Pair pair = Pair.run(
                host,
                "verbs4j verify --use_rocm closest",
                RigHost.paced(instance(1, ""), 1),
                "verbs4j verify 127.0.0.1 --seconds 1 --use_cuda 1 " + ANY_RATE);
        assertThat(pair.requireSuccess().client().out())
                .containsPattern("PASS +sent data")
                .containsPattern("PASS +read data");
    }

    @Test
    void aMissingProviderIsNamedWithItsPackage() throws IOException {
        Device.openFirst().close();
        String provider = Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("/libefa.so"))
                .map(line -> line.substring(line.indexOf('/')))
                .findFirst()
                .orElseThrow();
        Output output = RigHost.paced(
                        instance(1, ""),
                        0,
                        "unshare",
                        "--mount",
                        "sh",
                        "-c",
                        "mount --bind /dev/null \"$0\" && exec \"$@\"",
                        provider)
                .run("verbs4j doctor");

        assertThat(output.status()).isOne();
        assertThat(output.out()).contains("libefa.so.1", "ibverbs-providers");
    }

    @Test
    void doctorGivesNcclTheOtherCardOfAMixedHost() {
        assertThat(RigHost.jar("efa_0 card=efa;mlx5_0 width=1")
                        .run("verbs4j doctor")
                        .out())
                .contains("NCCL_IB_HCA='=mlx5_0:1'");
    }

    @Test
    void rdmaCmIsRefusedWithItsOption() {
        Output output = RigHost.jar(instance(1, "")).run("ib-write-bw -R");

        assertThat(output.status()).isNotZero();
        assertThat(output.err()).contains("-R", "SRD").doesNotContain("modprobe");
    }

    @Test
    void devicesSaysWhatAnInstanceCanDo() {
        Runner host = RigHost.jar(instance(1, "rdma=read machine=p4d.24xlarge"));

        assertThat(host.run("verbs4j devices").requireSuccess().out())
                .contains("active, EFA,", "sends and reads", "p4d.24xlarge")
                .doesNotContain("InfiniBand", "LID");
        assertThat(host.run("verbs4j devices --json").requireSuccess().out())
                .containsPattern("\"link_layer\" ?: ?\"efa\"")
                .containsPattern("\"instance_gbps\" ?: ?400");
    }

    @Test
    void aSecurityGroupThatDoesNotAdmitItselfIsNamed() throws IOException {
        String closed = instance(1, closedGroup());

        assertThat(List.of(RigHost.jar(closed).run("verbs4j doctor"), verify(closed, closed)))
                .allSatisfy(output -> {
                    assertThat(output.status()).isOne();
                    assertThat(output.out())
                            .contains("security group does not admit itself", "inbound and an outbound rule");
                });
    }

    @Test
    void verifyUsesSendsWhereAnInstanceHasNothingElse() {
        String host = instance(1, "rdma=none");

        assertThat(verify(host, host, ANY_RATE).requireSuccess().out())
                .contains("sent data", "send bandwidth", "send latency", "is unknown, so its marks")
                .doesNotContainPattern("(read|write) (data|bandwidth|latency)");
    }

    @Test
    @Tag("slow")
    void instancesOfDifferentKindsUseWhatBothHave() {
        assertThat(verify(instance(1, "rdma=read"), instance(1, "rdma=write"), ANY_RATE)
                        .requireSuccess()
                        .out())
                .contains("send bandwidth", "read bandwidth", "read latency");
    }

    @Test
    @Tag("slow")
    void devicesPassAloneButTheirSumFails() {
        Output output = verify(instance(3, "machine=p5.48xlarge instance=3"), instance(3, "machine=p5.48xlarge"));

        assertThat(output.status()).isOne();
        assertThat(output.out())
                .containsPattern("FAIL +write bandwidth .* 3 carried .* together.* slow only under load");
    }

    @Test
    @Tag("slow")
    void oneDeviceAtHalfItsRateFailsAlthoughTheSumPasses() {
        String healthy = instance(3, "machine=p5.48xlarge");
        Output output = verify(healthy + ";efa_3 card=efa width=1 gbps=1.25", healthy + ";efa_3 card=efa width=1");

        assertThat(output.status()).isOne();
        assertThat(output.out().lines().filter(line -> line.matches(" *FAIL +write .*")))
                .singleElement()
                .asString()
                .contains("Alone and one way");
    }

    @Test
    @Tag("slow")
    void aTypeThatIsNotInTheTableFailsAtHalfTheRateOfItsDevice() {
        Output output = verify(instance(1, "machine=z9.large gbps=1.25"), instance(1, "machine=z9.large"));

        assertThat(output.status()).isOne();
        assertThat(output.out()).containsPattern("FAIL +write bandwidth").contains("z9.large is unknown", "--min-gbps");
    }

    /** Four lanes make the 100 Gb/s that an older driver reports. The first type has twice that for each device. */
    @ParameterizedTest
    @CsvSource({"p5en.48xlarge, on a link of 200", "z9.large, rate is unknown"})
    @Tag("slow")
    void theRateThatAnOlderDriverReportsSetsNoMark(String type, String cause) {
        Runner host = RigHost.jar("efa_0 card=efa width=4 gbps=1 machine=" + type);
        Output output = Pair.run(host, "verbs4j verify", host, "verbs4j verify 127.0.0.1 --seconds 1")
                .client();

        assertThat(output.status()).isNotZero();
        assertThat(output.out()).containsPattern("FAIL +write bandwidth .*" + cause);
    }

    @Test
    @Tag("slow")
    void verifyPairsThirtyTwoDevices() {
        String host = instance(32, "machine=p5.48xlarge");

        assertThat(verify(host, host).requireSuccess().out().lines().filter(line -> line.contains("read bandwidth")))
                .hasSize(32);
    }

    @Test
    @Tag("slow")
    void fabricPassesAClusterAndDrainsNobodyForAClosedGroup() throws IOException {
        String healthy = instance(2, "machine=p5.48xlarge");
        RigCluster.run(directory, "", healthy, healthy, healthy).requireSuccess();

        String closed = instance(2, closedGroup());
        Output leader = RigCluster.run(directory, "--bad-nodes " + directory.resolve("bad"), closed, closed, closed);
        assertThat(leader.status()).isOne();
        assertThat(leader.out()).contains("security group does not admit itself");
        assertThat(directory.resolve("bad")).isEmptyFile();
    }

    @Test
    void theMonitorCountsLossOnlyOnTheDeviceThatIsCutOff() throws IOException {
        List<Integer> ports = RunningMonitor.freePorts(2);
        Path cut = directory.resolve("cut");
        try (RunningMonitor one = new RunningMonitor(RigHost.paced(instance(2, "rdma=none"), 0), ports, 0, "");
                RunningMonitor _ =
                        new RunningMonitor(RigHost.paced(instance(2, "rdma=none") + " drop=" + cut, 1), ports, 1, "")) {
            one.awaitAnswers("efa_1", 3);
            Files.createFile(cut);
            one.awaitAtLeast(1, "port_events_total", "efa_1", "unresponsive_remote_events");
            one.awaitAtLeast(5, "probes_lost_total", "efa_1");
            Files.delete(cut);
            one.awaitAnswers("efa_1", 3);

            assertThat(one.sum("probes_lost_total", "efa_0")).isZero();
            assertThat(one.sum("round_trip_seconds_count", "efa_0")).isPositive();
            assertThat(one.process.errSoFar()).doesNotContain("failed");
        }
    }
}
