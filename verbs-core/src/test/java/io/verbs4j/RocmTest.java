package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.verbs4j.testing.Footprint;
import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** On the stand-in for HIP, with GPU memory that faults if the CPU touches it. */
class RocmTest extends GpuChecks {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    private long descriptors;

    @BeforeEach
    void haveOnlyAmdGpus() throws IOException {
        standIn.set("GPU_OPAQUE", 1).set("GPUS", 0).set("AMD_GPUS", 2);
        descriptors = Footprint.openDescriptors();
    }

    @AfterEach
    void nothingIsLeft() throws IOException {
        assertThat(standIn.calls("dealloc_amd")).hasSameSizeAs(standIn.calls("alloc_amd"));
        assertThat(Footprint.openDescriptors()).isEqualTo(descriptors);
    }

    @Test
    void aHostWithBothKindsKeepsCudasNumbersAndUsesEither() {
        standIn.set("GPUS", 2);

        assertThat(Gpu.list())
                .extracting(Gpu::vendor, Gpu::index, Gpu::ordinal)
                .containsExactly(
                        tuple(GpuVendor.NVIDIA, 0, 0),
                        tuple(GpuVendor.NVIDIA, 1, 1),
                        tuple(GpuVendor.AMD, 2, 0),
                        tuple(GpuVendor.AMD, 3, 1));
        assertThat(Gpu.at(GpuVendor.AMD, 1).toString())
                .isEqualTo(Gpu.at(3).toString())
                .isEqualTo(Gpu.atPciAddress("b5:00.0").toString());
        assertThatThrownBy(() -> Gpu.at(GpuVendor.AMD, 2))
                .hasMessageContaining("Choose one of: AMD GPU 0 (Stand-in Instinct");
        try (GpuMemory nvidias = Gpu.at(0).allocate(10);
                GpuMemory amds = Gpu.at(3).allocate(10)) {
            assertThatThrownBy(() -> Gpu.at(2).unsafeWrap(nvidias.deviceAddress(), 1))
                    .hasMessageContaining("no GPU memory");
            assertThatThrownBy(() -> Gpu.at(2).unsafeWrap(amds.deviceAddress(), 1))
                    .hasMessageContaining("belongs to AMD GPU 1");
        }
    }

    @Test
    void aBrokenLibraryHidesOnlyItsOwnGpusAndIsNamedIfNoneIsLeft() {
        standIn.set("FAIL", "cuInit:803");
        assertThat(Gpu.list()).hasSize(2);
        assertThatThrownBy(() -> Gpu.list(GpuVendor.NVIDIA)).hasMessageContaining("differ in version");

        standIn.set("FAIL", "hipGetDeviceCount:35");
        assertThatThrownBy(Gpu::list).isInstanceOf(GpuException.class).hasMessageContaining("/dev/kfd");
    }

    @Test
    void aDmaBufIsRegisteredAtTheOffsetThatRocmGives() {
        try (GpuMemory memory = Gpu.at(1).allocate(100_000);
                GpuMemory part = memory.slice(70_001, 5);
                Side side = Side.create()) {
            assertThat(side.domain.register(part).gpuRegistration()).contains(GpuRegistration.DMA_BUF);

            long block = standIn.calls("alloc_amd").getFirst().number("address") - 3 * 4096;
            assertThat(standIn.calls("dmabuf").getLast().number("offset")).isEqualTo(part.deviceAddress() - block);
            assertThatThrownBy(() -> side.domain.registerDmaBuf(part, Set.of(DmaBufOption.PCIE_MAPPING)))
                    .hasMessageContaining("are NVIDIA's");
        }
    }

    @Test
    void aKernelWithoutDmaBufIsNamedAndPeerMemoryIsUsed() {
        standIn.set("GPU_OPAQUE", 0).set("FAIL", "hsa_amd_portable_export_dmabuf:4096");
        try (GpuMemory memory = Gpu.at(0).allocate(4096);
                Side side = Side.create()) {
            assertThatThrownBy(() -> side.domain.register(memory, GpuRegistration.DMA_BUF))
                    .hasMessageContaining("CONFIG_DMABUF_MOVE_NOTIFY");
            assertThat(side.domain.register(memory).gpuRegistration()).contains(GpuRegistration.PEER_MEMORY);
        }
    }
}
