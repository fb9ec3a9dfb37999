package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.SoftRoce;
import org.junit.jupiter.api.Test;

/** The peer-memory path on Soft-RoCE. The stand-in driver's memory is the host's, so the kernel can pin it. */
@SoftRoce.Required
class GpuTransferTest {
    @Test
    void fallsBackFromDmaBufAndMovesTheBytes() throws InterruptedException {
        try (Side near = new Side(Device.open(SoftRoce.device()), options -> options);
                Side far = new Side(Device.open(SoftRoce.peerDevice()), options -> options)) {
            assertThat(GpuChecks.moveThroughNic(Gpu.at(1), near, far)).isEqualTo(GpuRegistration.PEER_MEMORY);
        }
    }
}
