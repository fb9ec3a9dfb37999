package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.NativeEnvironment;
import io.verbs4j.testing.Rdma;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The peer-memory path. The stand-in driver's memory is the host's, so the kernel can pin it. */
@Rdma.Required
@Tag(Rdma.STAND_IN_GPU)
class GpuTransferTest {
    @Test
    void fallsBackFromDmaBufAndMovesTheBytes() throws InterruptedException {

        try (Side near = new Side(Device.open(Rdma.device()), options -> options.receivesIntoDeviceMemory(true));
                Side far =
                        new Side(Device.open(Rdma.peerDevice()), options -> options.receivesIntoDeviceMemory(true))) {
            assertThat(GpuChecks.moveThroughNic(Gpu.at(1), near, far)).isEqualTo(GpuRegistration.PEER_MEMORY);
        }
    }

    @Test
    void anAmdGpusMemoryMovesItsBytesToo() throws InterruptedException {
        NativeEnvironment.set("STANDIN_AMD_GPUS", "2");
        try (Side near = new Side(Device.open(Rdma.device()), options -> options.receivesIntoDeviceMemory(true));
                Side far =
                        new Side(Device.open(Rdma.peerDevice()), options -> options.receivesIntoDeviceMemory(true))) {
            assertThat(GpuChecks.moveThroughNic(Gpu.at(GpuVendor.AMD, 1), near, far))
                    .isEqualTo(GpuRegistration.PEER_MEMORY);
        } finally {
            NativeEnvironment.unset("STANDIN_AMD_GPUS");
        }
    }

    @Test
    void anotherLibrarysPointerIsRegisteredAndNotFreed() throws InterruptedException {
        try (GpuMemory theirs = Gpu.at(1).allocate(1 << 16);
                Side side = Side.connectedToItself()) {
            byte[] data = side.fill(0, 5000, 1);
            try (GpuMemory wrapped = Gpu.at(1).unsafeWrap(theirs.deviceAddress() + 1000, 5000);
                    MemoryRegion region = side.domain.register(wrapped, Access.REMOTE_WRITE)) {
                side.queuePair.write(1, side.region, 0, 5000, region.remoteView(), 0, SendFlags.SIGNALED);
                side.take(1);
            }
            assertThat(GpuChecks.contents(theirs, 1000, 5000)).isEqualTo(data);
        }
    }

    /** The stand-in driver's memory is the host's, so bytes that are there before the poll were not copied by it. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag(Mlx5Rig.ONLY)
    void smallReceiveSkipsTheCpuOnQueuePairsCreatedAfterTheRegion(boolean shared) throws InterruptedException {
        try (GpuMemory memory = Gpu.at(0).allocate(4096);
                Side side = Side.create()) {
            SharedReceiveQueue receives = side.domain.createSharedReceiveQueue(4, 1);
            QpOptions options = shared ? side.options().sharedReceives(receives) : side.options();
            RcQueuePair early = side.domain.createRcQueuePair(options);
            early.moveToInit();
            MemoryRegion region = side.domain.register(memory);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> (shared ? receives : early).receive(1, region, 0, 16))
                    .withMessageContaining("receivesIntoDeviceMemory");
            early.close();
            side.domain.createUdQueuePair(side.options()).receive(9, region, 100, 64);

            RcQueuePair late =
                    side.domain.createRcQueuePair(options.receiveCompletions(side.device.createCompletionQueue(8)));
            late.connect(late.localAddress());
            byte[] data = side.fill(0, 16, 1);
            (shared ? receives : late).receive(1, region, 0, 16);
            late.send(2, side.region, 0, 16, SendFlags.SIGNALED);

            assertThat(side.take(1)).containsExactly(2L);
            assertThat(GpuChecks.contents(memory, 0, 16)).isEqualTo(data);
        }
    }
}
