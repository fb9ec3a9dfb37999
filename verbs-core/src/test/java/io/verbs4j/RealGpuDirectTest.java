package io.verbs4j;

import io.verbs4j.testing.Rdma;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Run by scripts/test-gpu where there is also a NIC. */
@Tag("gpu-and-nic")
class RealGpuDirectTest {
    @Test
    void bytesMoveBetweenBuffersOfEachGpu() throws InterruptedException {
        for (Gpu gpu : GpuChecks.gpus()) {
            try (Side near = new Side(Device.open(Rdma.device()), options -> options.receivesIntoDeviceMemory(true));
                    Side far =
                            new Side(Device.open(Rdma.device()), options -> options.receivesIntoDeviceMemory(true))) {
                System.out.println(gpu + " was registered by " + GpuChecks.moveThroughNic(gpu, near, far));
            }
        }
    }
}
