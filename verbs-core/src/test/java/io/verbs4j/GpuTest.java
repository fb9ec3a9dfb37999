package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.verbs4j.internal.ffi.Cuda;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.testing.Footprint;
import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** On the stand-in driver and a stand-in ConnectX, with GPU memory that faults if the CPU touches it. */
class GpuTest extends GpuChecks {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    private long descriptors;

    @BeforeEach
    void useOpaqueMemory() throws IOException {
        standIn.set("GPU_OPAQUE", 1).set("STRICT", 1).set("DEVICES", "name=mlx5_0,vendor=0x02c9");
        descriptors = Footprint.openDescriptors();
    }

    @AfterEach
    void nothingIsLeft() throws IOException {
        assertThat(standIn.liveObjects()).isZero();
        assertThat(Footprint.openDescriptors()).isEqualTo(descriptors);
    }

    @ParameterizedTest
    @EnumSource
    void cpuNeverTouchesARegion(GpuRegistration way) {
        try (GpuMemory memory = way == GpuRegistration.ON_DEMAND
                        ? Gpu.at(0).allocateManaged(4096)
                        : Gpu.at(0).allocate(4096);
                Side side = Side.connectedToItself()) {
            MemoryRegion region = side.domain.register(memory, way, Access.REMOTE_WRITE);
            RemoteRegion remote = side.region.remoteView();

            assertThat(region.gpuRegistration()).contains(way);
            assertThat(region.remoteView().address()).isEqualTo(memory.deviceAddress());
            assertThat((standIn.calls("reg_mr").getLast().number("access") & Access.ON_DEMAND.flag) != 0)
                    .isEqualTo(way == GpuRegistration.ON_DEMAND);
            assertThatExceptionOfType(UnsupportedOperationException.class).isThrownBy(region::segment);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.queuePair.send(1, region, 0, 8, SendFlags.INLINE));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.queuePair.receive(1, region, 0, 4096))
                    .withMessageContaining("MLX5_SCATTER_TO_CQE=0");

            side.batch.write(1, region, 0, 8, remote, 0);
            side.batch.read(2, region, 0, 8, remote, 0).signaled();
            assertThat(side.batch.post()).isEqualTo(2);
            assertThatIllegalStateException().isThrownBy(memory::close).withMessageContaining("still registered");
            region.close();
            memory.close();
            assertThat(side.queue.poll(side.done)).isOne();
            assertThatIllegalStateException().isThrownBy(() -> side.domain.register(memory));
            assertThatIllegalStateException().isThrownBy(() -> contents(memory, 0, 1));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "'', 1, DMA_BUF",
        "'', 0, PEER_MEMORY",
        "cuDeviceGetAttribute:1, 1, PEER_MEMORY",
        "cuMemGetHandleForAddressRange:801, 1, PEER_MEMORY",
        "ibv_reg_dmabuf_mr:93, 1, PEER_MEMORY"
    })
    void triesBothWaysAndSaysWhichWorked(String fault, int dmaBuf, GpuRegistration expected) {
        standIn.set("FAIL", fault).set("GPU_DMABUF", dmaBuf);
        try (GpuMemory memory = Gpu.at(0).allocate(1);
                Side side = Side.create()) {
            assertThat(side.domain.register(memory).gpuRegistration()).contains(expected);
            assertThat(standIn.calls("set_attribute").getFirst().fields())
                    .isEqualTo(Map.of("attribute", "6", "value", "1"));
        }
    }

    @ParameterizedTest
    @CsvSource({"14, 0, peermem, open kernel modules", "12, 0, BAR1, open kernel modules"})
    void whenNeitherWorksItSaysWhatEachLacks(int errno, int dmaBuf, String peerMemory, String other) {
        try (Side side = Side.create()) {
            standIn.set("FAIL", "ibv_reg_mr:" + errno).set("GPU_DMABUF", dmaBuf);
            try (GpuMemory memory = Gpu.at(0).allocate(1)) {
                assertThatThrownBy(() -> side.domain.register(memory))
                        .isInstanceOf(GpuException.class)
                        .hasMessageContainingAll("errno " + errno, peerMemory, other);
            }
        }
        assertThat(CudaDriver.cureForPeerMemory(false)).contains("modprobe nvidia_peermem");
        assertThat(CudaDriver.cureForPeerMemory(true)).contains("is loaded", "BAR1");
    }

    @Test
    void eachKindOfMemoryHasItsOwnWays() {
        try (GpuMemory device = Gpu.at(0).allocate(1);
                GpuMemory managed = Gpu.at(0).allocateManaged(1);
                Side side = Side.create()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.domain.register(managed, GpuRegistration.DMA_BUF));
            assertThatIllegalArgumentException().isThrownBy(() -> side.domain.register(device, Access.ON_DEMAND));
            assertThat(side.domain.register(managed).gpuRegistration()).contains(GpuRegistration.ON_DEMAND);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "cuInit:34, stub",
        "cuInit:802, fabricmanager",
        "cuInit:803, differ in version",
        "cuInit:999, nvidia-smi",
        "cuDevicePrimaryCtxRetain:46, cuDevicePrimaryCtxRetain",
        "cuCtxPushCurrent_v2:999, cuCtxPushCurrent",
        "cuMemAlloc_v2:2, bytes free",
        "cuPointerSetAttribute:801, cuPointerSetAttribute",
        "cuMemsetD8_v2:719, Xid",
        "cuCtxSynchronize:719, Xid",
        "cuMemcpyDtoH_v2:719, Xid"
    })
    void eachStepMayFail(String fault, String message) {
        standIn.set("FAIL", fault);
        assertThatExceptionOfType(GpuException.class)
                .isThrownBy(() -> {
                    try (GpuMemory memory = Gpu.at(0).allocate(1)) {
                        contents(memory, 0, 1);
                    }
                })
                .withMessageContaining(message);
    }

    @Test
    void closingRacesWithCopiesAndRegistration() throws Exception {
        try (Side side = Side.create();
                ExecutorService threads = Executors.newFixedThreadPool(2)) {
            for (int round = 0; round < 100; round++) {
                GpuMemory memory = Gpu.at(0).allocate(4096);
                List<Future<?>> users = new ArrayList<>();
                for (Runnable use : List.<Runnable>of(
                        () -> contents(memory, 0, 4096),
                        () -> side.domain.register(memory).close())) {
                    users.add(threads.submit(() -> {
                        while (true) {
                            use.run();
                            LockSupport.parkNanos(1000);
                        }
                    }));
                }
                LockSupport.parkNanos(round * 10_000L);
                while (catchThrowable(memory::close) instanceof IllegalStateException) {
                    Thread.onSpinWait();
                }
                assertThat(users)
                        .allSatisfy(
                                user -> assertThatThrownBy(user::get).hasRootCauseMessage("The GPU memory is closed."));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"4, true, true", "4, false, false", "11, false, true"})
    void failureNamesAcsWhereGpuMemoryMayBeTheCause(int status, boolean gpu, boolean namesAcs) throws Exception {
        standIn.set("LOOPBACK_STATUS", status);
        try (GpuMemory memory = Gpu.at(0).allocate(4096);
                Side side = Side.connectedToItself()) {
            side.batch.write(1, gpu ? side.domain.register(memory) : side.region, 0, 8, side.region.remoteView(), 0);
            assertThat(catchThrowable(side.postAndAwait()::requireSuccess)
                            .getMessage()
                            .contains("(ACS) or the IOMMU"))
                    .isEqualTo(namesAcs);
            assertThat(side.queuePair.failure().orElseThrow().getMessage().contains("ACS"))
                    .isEqualTo(namesAcs);
        }
    }

    @Test
    void writeToManagedMemoryHasLandedOnReturn() {
        standIn.set("GPU_OPAQUE", 0);
        try (GpuMemory memory = Gpu.at(0).allocateManaged(2_500_000)) {
            assertWriteLands(memory);
        }
    }

    @Test
    void writeToMemoryThatRefusesSyncMemopsHasLandedOnReturn() {
        standIn.set("GPU_OPAQUE", 0).set("GPU_MAPPED", 1);
        Gpu gpu = Gpu.at(0);
        long context = gpu.driver.retainContext(0);
        long pointer = gpu.driver.inContext(
                context, () -> GpuCalls.number(address -> Cuda.MEMORY_ALLOCATE.call(address, 2_500_000)));
        try (GpuMemory memory = gpu.unsafeWrap(pointer, 2_500_000)) {
            assertWriteLands(memory);
        } finally {
            assertThat(gpu.driver.inContext(context, () -> Cuda.MEMORY_FREE.call(pointer)))
                    .isZero();
            gpu.driver.releaseContext(0);
        }
    }

    /** Looks at the memory as a NIC would, since a read through the driver is ordered after the write. */
    private void assertWriteLands(GpuMemory memory) {
        byte[] data = random((int) memory.length(), 3);
        int waitsForTheContext = standIn.calls("synchronize_context").size();
        memory.write(0, MemorySegment.ofArray(data));

        byte[] landed = RawMemory.slice(memory.deviceAddress(), data.length).toArray(ValueLayout.JAVA_BYTE);
        assertThat(landed).isEqualTo(data);
        assertThat(standIn.calls("synchronize_context")).hasSize(waitsForTheContext);
    }

    @Test
    void wrappedPointerKeepsItsPlaceInThePageAndItsGpu() {
        try (GpuMemory owner = Gpu.at(1).allocate(1 << 16);
                GpuMemory part = Gpu.at(1).unsafeWrap(owner.deviceAddress() + 100, 8192);
                Side side = Side.create()) {
            assertThat(side.domain.register(part).gpuRegistration()).contains(GpuRegistration.DMA_BUF);
            assertThat(standIn.calls("dmabuf").getFirst().number("offset")).isEqualTo(100);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Gpu.at(0).unsafeWrap(owner.deviceAddress(), 1))
                    .withMessageContaining("belongs to GPU 1");
        }
    }
}
