package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.NativeEnvironment;
import io.verbs4j.testing.Rdma;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The peer-memory path. The stand-in driver's memory is the host's, so the kernel can pin it. */
@Rdma.Required
@Tag(Rdma.STAND_IN_CUDA)
class GpuTransferTest {
    @Test
    void fallsBackFromDmaBufAndMovesTheBytes() throws InterruptedException {
        NativeEnvironment.set("MLX5_SCATTER_TO_CQE", "0");
        try (Side near = new Side(Device.open(Rdma.device()), options -> options);
                Side far = new Side(Device.open(Rdma.peerDevice()), options -> options)) {
            assertThat(GpuChecks.moveThroughNic(Gpu.at(1), near, far)).isEqualTo(GpuRegistration.PEER_MEMORY);
        } finally {
            NativeEnvironment.unset("MLX5_SCATTER_TO_CQE");
        }
    }
}
