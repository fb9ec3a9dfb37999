package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.Project;
import io.verbs4j.tools.support.Documents;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code devices} and {@code doctor} on ConnectX hosts that are odd or sick. */
@Mlx5Rig.Required
class RigDoctorTest {
    @TempDir
    Path directory;

    private static Output doctor(String devices, String options) {
        return RigHost.jar(devices).run("verbs4j doctor " + options);
    }

    private static String lastLine(Output output) {
        return output.out().lines().toList().getLast();
    }

    @Test
    void warnsOfEachOddPortAndSaysWhyNcclShouldNotUseIt() {
        String devices =
                "mlx5_0;mlx5_1 width=2 board=storage;mlx5_2 pcie=32:8/32:16;mlx5_3 state=down;mlx5_4 state=init width=1;mlx5_5 link=roce;"
                        + "mlx5_6 counters=symbol_error:65535,link_downed:3";
        Output output = doctor(devices, "").requireSuccess();

        assertThat(output.out())
                .containsPattern("WARN +PCIe +mlx5_2 .* x8, but its card can do 32 GT/s x16")
                .containsPattern("WARN +port +mlx5_3 port 1 is down")
                .containsPattern("WARN +subnet manager +mlx5_4")
                .containsPattern("WARN +counters +mlx5_6 .* maximum.*symbol_error=65535")
                .containsPattern("PASS +counters +mlx5_6 .*link_downed=3")
                .contains("NCCL_IB_HCA='=mlx5_0:1,mlx5_2:1,mlx5_6:1'")
                .contains(
                        "mlx5_1 port 1 is left out, since it runs at 200",
                        "mlx5_3 port 1 is left out, since it is down")
                .containsPattern("mlx5_5 port 1 is left out, .* one link layer")
                .doesNotContain("NCCL_IB_GID_INDEX");
        Output strict = doctor(devices, "--strict");
        assertThat(strict.status()).isOne();
        assertThat(lastLine(strict)).startsWith("FAIL: ").hasSizeLessThan(200);
        doctor(devices, "--strict --exclude mlx5_2,mlx5_3,mlx5_4,mlx5_6").requireSuccess();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                // A ConnectX port that is down reports 10 Gb/s, so the second case has only the cards' PCIe links to go
                // by.
                "mlx5_0 speed=50 state=down;mlx5_1 speed=50 state=down;mlx5_bond_0 link=roce speed=2.5 | | No fast port works",
                "mlx5_0 speed=2.5 state=down pcie=16:16/16:16;mlx5_bond_0 link=roce speed=2.5 pcie=8:8/8:8 | | No fast port works",
                "mlx5_0 link=roce netdev=elsewhere | | no peer can reach it",
                "mlx5_0 speed=50;mlx5_1 speed=50 | --rails 2 --rail-gbps 400 | 0 usable ports of 400 Gb/s, not 2",
                "mlx5_0;mlx5_1;mlx5_2 speed=50 | --rails 3 --rail-gbps 400 | mlx5_2 port 1 runs at 200 Gb/s (4x HDR), but",
                "mlx5_0 | -d mlx5_0,mlx5_7 | mlx5_7",
                "mlx5_0;mlx5_1 width=1 | | mlx5_1 port 1 runs at 100 Gb/s (1x NDR), but",
                "mlx5_0;mlx5_1 state=down counters=link_downed:1 | | has had a link since boot",
                "mlx5_0 switch=1 gpu=0000:3b:00.0;mlx5_1 switch=2 gpu=0000:4b:00.0 state=down | | the GPU beside it has no port",
                "cxgb4_0 type=iwarp | | No supported RDMA device"
            })
    void failsWithOneLineForTheDrainReason(String devices, String options, String reason) {
        Output output = doctor(devices, Objects.requireNonNullElse(options, ""));

        assertThat(output.status()).isOne();
        assertThat(lastLine(output)).startsWith("FAIL: ").contains(reason).hasSizeLessThan(200);
        assertThat(output.out() + output.err())
                .doesNotContain("scripts/demo", "NCCL_IB_HCA='=mlx5_bond_0", "ibverbs-providers");
    }

    @Test
    void leavesOutWhatIsNotOnTheNetworkAndSaysSo() throws IOException {
        String devices =
                "mlx5_0 pkeys=ffff,8001;mlx5_1 pci=0000:05:00.0 vpd=MLX:SMDL=SW_MNG;mlx5_2 pci=0000:05:00.1;smi0 type=smi";

        assertThat(doctor(devices, "--strict").requireSuccess().out())
                .contains(
                        "mlx5_2 is left out. It manages this host's own NVSwitches", "smi0 is left out", "'=mlx5_0:1'");
        JsonNode host = Documents.MAPPER.readTree(
                RigHost.jar(devices).run("verbs4j devices --json").out());
        assertThat(host.get("left_out").findValuesAsText("device")).containsExactly("mlx5_1", "mlx5_2", "smi0");
        assertThat(host.get("host").asText())
                .isEqualTo(
                        Files.readString(Path.of("/proc/sys/kernel/hostname")).strip());
        assertThat(host.get("ports"))
                .singleElement()
                .asString()
                .contains(
                        "\"model\":\"MT4129\"",
                        "\"lanes\":4",
                        "\"physical_state\":\"LinkUp\"",
                        "\"subnet_manager_lid\":1")
                .contains("\"key\":\"0x8001\"", "\"max_width\":16", "\"address\":\"0000:17:00.0\"");
    }

    @Test
    void passesWhatIsOddButHealthyAndSaysLastWhatItCouldNotCheck() {
        Output output = doctor("mlx5_0 pkeys=7fff,8001 hide=counters gpudirect=0;mlx5_1 physfn=mlx5_0 gpudirect=0", "")
                .requireSuccess();

        assertThat(output.out())
                .containsPattern("PASS +transfer +mlx5_0")
                .containsPattern("WARN +GPUDirect")
                .contains(
                        "NCCL_IB_HCA='=mlx5_0:1'",
                        "mlx5_1 port 1 is left out, since it shares its wire with mlx5_0 port 1")
                .containsPattern(
                        "\nNot checked: The cables of mlx5_0 port 1 were not checked.*\n(Not checked.*\n)*PASS: ");
    }

    @Test
    void namesAProviderThatDoesNotMatchTheKernel() {
        assertThat(doctor("mlx5_0 abi=4", "").out())
                .contains("mlx5 provider does not take it", "ABI version 4")
                .doesNotContain("ibverbs-providers");
    }

    @ParameterizedTest
    @CsvSource({
        "mlx5_0 state=down counters=link_downed:1, broken",
        "mlx5_0 state=down, suspect",
        "mlx5_0;mlx5_1 state=init width=1, suspect",
        "mlx5_0 state=init, suspect",
        "'', suspect"
    })
    void onlyDamageIsAReasonToDrain(String devices, String state) {
        Path reasons = directory.resolve("reasons");

        assertThat(doctor(devices, "--strict --reasons " + reasons).status()).isOne();
        assertThat(reasons).content().matches("[^\t]+\t" + state + "\t.+\n");
    }

    @Test
    void comparesWithAGoodHost() throws IOException {
        String good = "mlx5_0;mlx5_1;mlx5_2;mlx5_3";
        Path file = Files.writeString(
                directory.resolve("good.json"),
                RigHost.jar(good).run("verbs4j devices --json").out());

        assertThat(doctor(good + " ", "--expect " + file).requireSuccess().out())
                .containsPattern("PASS +expected");
        Output sick = doctor("mlx5_0 fw=28.40.1000;mlx5_1 width=2;mlx5_2 pcie=16:16/32:16", "--expect " + file);
        assertThat(sick.status()).isOne();
        assertThat(sick.out())
                .containsPattern("FAIL +link rate +mlx5_1 .* 200 Gb/s .* expected host has it at 400")
                .containsPattern("FAIL +PCIe +mlx5_2 .* 16 GT/s x16, but the expected host has 32 GT/s x16")
                .containsPattern("FAIL +port +mlx5_3 .* is missing")
                .containsPattern("WARN +firmware .*28.40.1000.*28.39.1002");
    }

    @Test
    void takesTheFirstReleasesFileAsTheGoodHost() {
        String expect = "--expect " + Project.file("results/src/test/resources/dc8ce8c/devices.json");

        doctor("mlx5_0 link=roce;mlx5_1", expect).requireSuccess();
        assertThat(lastLine(doctor("mlx5_0 link=roce;mlx5_1 width=1", expect)))
                .startsWith("FAIL: mlx5_1 port 1 runs at 100");
    }

    @Test
    void knowsThatTheCapabilityDoesNothingInAUserNamespace() {
        Output output = Runner.jar(
                        RigHost.with("mlx5_0"),
                        "prlimit",
                        "--memlock=4194304",
                        "unshare",
                        "--map-root-user",
                        Project.java())
                .run("verbs4j doctor");

        assertThat(output.status()).isOne();
        assertThat(output.out())
                .containsPattern("FAIL +locked memory .*4194304 bytes.*does nothing in a user namespace");
    }

    @Test
    @Tag("slow")
    void printsAsItGoesAndNamesACallThatNeverReturns() {
        try (Runner.Running doctor = RigHost.jar("mlx5_0 hang=reg_mr;mlx5_1").start("verbs4j doctor")) {
            Pair.await(() -> doctor.outSoFar().contains("has LID"));
            assertThat(doctor.isAlive()).isTrue();
            Output output = doctor.finish();

            assertThat(output.out()).containsPattern("PASS +transfer +mlx5_1");
            assertThat(lastLine(output))
                    .startsWith("FAIL: mlx5_0 port 1 is stuck in ibv_reg_mr, which does not return.");
        }
    }
}
