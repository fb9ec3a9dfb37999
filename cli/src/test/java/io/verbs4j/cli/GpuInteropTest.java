package io.verbs4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SoftRoce;
import io.verbs4j.testing.StandIn;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The peer-memory path, with the stand-in driver, whose memory is the host's. */
@Rdma.Required
@Tag(Rdma.STAND_IN_GPU)
class GpuInteropTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    @ParameterizedTest
    @CsvSource({
        "ib-write-bw -q 2 --mr_per_qp, --use_cuda 0, --use_cuda 1",
        "ib-read-bw -s 16, '', --use_cuda=0",
        "ib-send-bw -b -s 3000, --use_cuda 0, ''",
        "ib-send-lat -c UD, --use_cuda 0, --use_cuda 0",
        "ib-write-lat --write_with_imm, --use_cuda 0, --use_cuda 0",
    })
    void bytesAreValidatedThroughCopies(String command, String atServer, String atClient) {
        String shared = command + " -n 20 --data_validation -d " + Rdma.device() + " ";
        Pair pair = Pair.run(
                        Runner.inProcess(),
                        shared + atServer,
                        Runner.inProcess(),
                        shared + atClient + " " + Pair.LOOPBACK)
                .requireSuccess();

        assertThat(pair.client().err()).contains("validated");
        assertThat(pair.client().err().contains("by peer memory")).isEqualTo(!atClient.isEmpty());
        assertThat(pair.server().err().contains("by peer memory")).isEqualTo(!atServer.isEmpty());
        assertThat(standIn.liveObjects()).isZero();
    }

    /** Debian's perftest has no CUDA, so its side uses host memory. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Tag("slow")
    void operatorsLineRunsAgainstACPeer(boolean weServe) {
        String line = "ib-write-bw -a -F --report_gbits -q 2 -n 5 -d " + Rdma.device();
        Runner c = Runner.perftest(Map.of());
        Pair pair = weServe
                ? Pair.run(Runner.inProcess(), line + " --use_cuda 0", c, line + " " + Pair.LOOPBACK)
                : Pair.run(c, line, Runner.inProcess(), line + " --use_cuda 0 " + Pair.LOOPBACK);
        assertThat(pair.requireSuccess().client().rows()).hasSize(23);
    }

    @ParameterizedTest
    @CsvSource({
        "GPU_DMABUF, 0, --use_cuda_dmabuf, cannot export a dma-buf, open kernel modules",
        "FAIL, cuMemAlloc_v2:2, '', bytes free, Ask for less",
        "FAIL, cuMemcpyHtoD_v2:719, '', cuMemcpyHtoD, nvidia-smi",
    })
    void failureIsNamedOnBothSides(String setting, String value, String flags, String cause, String cure) {
        standIn.set(setting, value);
        Pair pair = Pair.run(
                Runner.inProcess(),
                "ib-write-bw -d " + Rdma.device(),
                Runner.inProcess(),
                "ib-write-bw -d " + Rdma.device() + " --use_cuda 0 " + flags + " " + Pair.LOOPBACK);

        FailureTest.assertFailure(pair.client(), cause, cure);
        FailureTest.assertFailure(pair.server(), cause, cure);
        assertThat(standIn.liveObjects()).isZero();
    }

    @Tag(SoftRoce.ONLY)
    @ParameterizedTest
    @CsvSource({
        // The kernel cannot pin memory that the CPU cannot touch, just as it cannot a real GPU's without the module.
        "GPU_OPAQUE, 1, '', errno 14, modprobe nvidia_peermem",
        "GPU_DMABUF, 1, --use_cuda_dmabuf, cannot register a dma-buf, Linux 5.12",
        "GPU_DMABUF, 1, --cuda_mem_type 1 --odp, no on-demand paging, pinned memory",
    })
    void whatSoftRoceCannotRegisterIsNamedOnBothSides(
            String setting, String value, String flags, String cause, String cure) {
        failureIsNamedOnBothSides(setting, value, flags, cause, cure);
    }
}
