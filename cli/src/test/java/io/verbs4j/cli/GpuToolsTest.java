package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Output;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The tools with GPU memory that faults if the CPU touches it, on a stand-in ConnectX. */
class GpuToolsTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    @BeforeEach
    void useOpaqueMemory() {
        standIn.set("GPU_OPAQUE", 1).set("DEVICES", "name=mlx5_0,vendor=0x02c9");
    }

    /** In processes of their own, since a tool changes the environment for the NIC's provider. */
    @ParameterizedTest
    @CsvSource({
        "ib-write-bw -a -F --report_gbits -q 2 --use_cuda 0, dma-buf",
        "ib-read-bw -F --iters=20 -a --report_gbits --use_cuda=1 --use_cuda_dmabuf, dma-buf",
        "ib-read-lat -n 20 --use_cuda_bus_id 00000000:4B:00.0 --cuda_mem_type 1 --odp, on-demand paging",
    })
    void runsAndSaysHow(String command, String way) {
        Runner jar = Runner.jar(standIn.environment());
        Pair pair = Pair.run(jar, command, jar, command + " localhost").requireSuccess();

        assertThat(pair.client().rows()).hasSize(command.contains("-a") ? 23 : 1);
        assertThat(List.of(pair.client().err(), pair.server().err()))
                .allSatisfy(err -> assertThat(err).contains("Stand-in GPU", "by " + way, "and mlx5_0 are"));
        assertThat(standIn.calls("open_context"))
                .extracting(call -> call.number("gpu"))
                .containsOnly(command.contains("cuda 0") ? 0L : 1L);
        assertThat(standIn.liveObjects()).isZero();
    }

    @Test
    void rocmsNumbersCountOnlyAmdsGpus() {
        Runner jar = Runner.jar(standIn.set("AMD_GPUS", 2).environment());
        String command = "ib-write-bw -n 5 --use_rocm=1 --use_rocm_dmabuf";
        Pair pair = Pair.run(jar, command, jar, command + " localhost").requireSuccess();

        assertThat(pair.client().err()).contains("Stand-in Instinct, 0000:b5:00.0", "by dma-buf");
        assertThat(standIn.calls("alloc_amd"))
                .extracting(call -> call.number("gpu"))
                .containsOnly(1L);
        assertThat(standIn.calls("alloc_gpu")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"--use_cuda_pcie_mapping, mapped through PCIe, 0", "--use_data_direct, for Data Direct, 1"})
    void dmaBufTakesTheChosenPath(String flag, String note, int directRegions) {
        Map<String, String> environment = new HashMap<>(standIn.environment());
        environment.put(
                "LD_LIBRARY_PATH",
                Project.file("test-support/target/stand-in-mlx5") + ":" + System.getenv("LD_LIBRARY_PATH"));
        String command = "ib-write-bw -n 5 ";
        Pair pair = Pair.run(
                Runner.jar(environment),
                command + "--use_cuda 0 --use_cuda_dmabuf " + flag,
                Runner.inProcess(),
                command + "localhost");

        assertThat(pair.requireSuccess().server().err()).contains(note);
        assertThat(standIn.calls("export_dmabuf"))
                .extracting(call -> call.number("flags"))
                .containsExactly(1L);
        assertThat(standIn.calls("mlx5_dmabuf")).hasSize(directRegions).allMatch(call -> call.number("access") == 1);
    }

    @Test
    void missingDriverIsNamed(@TempDir Path broken) throws IOException {
        Files.createFile(broken.resolve("libcuda.so.1"));
        Runner jar = Runner.jar(Map.of("LD_LIBRARY_PATH", broken + ":" + System.getenv("LD_LIBRARY_PATH")));
        FailureTest.assertFailure(
                jar.run("ib-write-bw --use_cuda 0 -p " + Pair.freePort()), "no NVIDIA driver", "nvidia.com/gpu");
    }

    @ParameterizedTest
    @CsvSource({
        "2, ib-write-bw --use_cuda 2, no GPU 2, GPU 1 (Stand-in GPU",
        "0, ib-write-bw --use_cuda 0, no GPU 0, CUDA_VISIBLE_DEVICES",
        "2, ib-write-bw --use_cuda_bus_id 9:0.0, no GPU at 0000:09:00.0, Choose one",
        "2, ib-write-bw --use_cuda_bus_id gpu0, not a PCI address, 0000:3b:00.0",
        "2, ib-write-lat --use_cuda 0, cannot watch GPU memory, --write_with_imm",
        "2, ib-atomic-bw --use_cuda 0, unsupported for atomics, Drop",
        "2, ib-send-bw --use_cuda 0 --cuda_mem_type managed, Managed memory, --odp",
        "2, ib-send-bw --use_cuda 0 --cuda_mem_type 2, unsupported, device",
        "2, ib-send-bw --use_cuda 0 --odp, --odp, --cuda_mem_type",
        "2, ib-send-bw --use_cuda_dmabuf, --use_cuda_dmabuf, --use_cuda",
    })
    void mistakeIsNamedBeforeWaitingForAClient(int gpus, String command, String cause, String cure) {
        standIn.set("GPUS", gpus);
        Output output = Runner.inProcess().run(command + " -p " + Pair.freePort());
        FailureTest.assertFailure(output, cause, cure);
        assertThat(output.out()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "ibv_reg_mr:14, 0, '', peermem, open kernel modules",
        "ibv_reg_mr:12, 0, '', BAR1, nvidia-smi",
        "ibv_reg_dmabuf_mr:93, 1, --use_cuda_dmabuf, errno 93, Linux 5.12",
        "ibv_reg_dmabuf_mr:12, 1, --use_cuda_dmabuf, BAR1, register less",
        "cuMemAlloc_v2:2, 1, '', bytes free, Ask for less",
    })
    void failureReachesBothSidesAndNeverFallsBackToTheHost(
            String fault, int dmaBuf, String flags, String cause, String cure) {
        standIn.set("FAIL", fault).set("GPU_DMABUF", dmaBuf);
        int port = Pair.freePort();
        try (Runner.Running server =
                Pair.serve(Runner.jar(standIn.environment()), "ib-write-bw --use_cuda 0 " + flags, port)) {
            standIn.unset("FAIL");
            FailureTest.assertFailure(Runner.inProcess().run("ib-write-bw localhost -p " + port), cause, cure);
            FailureTest.assertFailure(server.finish(), cause, cure);
        }
        assertThat(standIn.liveObjects()).isZero();
    }
}
