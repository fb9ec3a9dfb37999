package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.internal.ffi.NativeFunction;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What must hold on any driver. CI runs these on the stand-in, and scripts/test-gpu on real GPUs. */
abstract class GpuChecks {
    /** More than the library stages at a time, and no whole number of pages. */
    private static final int LENGTH = 2_500_001;

    static List<Gpu> gpus() {
        Gpu.at(0);
        return Gpu.list();
    }

    static byte[] random(int length, int seed) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    static byte[] contents(GpuMemory memory, long offset, int length) {
        byte[] bytes = new byte[length];
        memory.read(offset, MemorySegment.ofArray(bytes));
        return bytes;
    }

    /** Writes from one buffer to another through the NIC, then sends and reads a few bytes of it. */
    static GpuRegistration moveThroughNic(Gpu gpu, Side near, Side far) throws InterruptedException {
        TwoSides.join(near.queuePair, far.queuePair);
        byte[] data = random(200_000, gpu.index());
        try (GpuMemory here = gpu.allocate(300_000);
                GpuMemory there = gpu.allocate(300_000);
                MemoryRegion local = near.domain.register(here);
                MemoryRegion remote = far.domain.register(there, Access.REMOTE_WRITE, Access.REMOTE_READ)) {
            here.write(0, MemorySegment.ofArray(data));
            far.queuePair.receive(1, remote, 250_000, 16);
            near.queuePair.write(2, local, 0, data.length, remote.remoteView(), 7, SendFlags.NONE);
            near.queuePair.send(3, local, 0, 16, SendFlags.NONE);
            near.queuePair.read(4, local, 250_000, 16, remote.remoteView(), 7, SendFlags.SIGNALED);
            near.next().requireSuccess();
            far.next().requireSuccess();

            assertThat(contents(there, 7, data.length)).isEqualTo(data);
            assertThat(contents(there, 250_000, 16))
                    .isEqualTo(contents(here, 250_000, 16))
                    .isEqualTo(Arrays.copyOf(data, 16));
            return local.gpuRegistration().orElseThrow();
        }
    }

    @Test
    void eachGpuIsFoundByItsIndexAndItsAddress() {
        assertThat(gpus()).allSatisfy(gpu -> {
            assertThat(gpu.pciAddress()).matches("\\p{XDigit}{4,}:[0-9a-f]{2}:[0-9a-f]{2}\\.\\d");
            assertThat(Gpu.atPciAddress(gpu.pciAddress().toUpperCase(Locale.ROOT))
                            .index())
                    .isEqualTo(gpu.index());
            assertThat(Gpu.at(gpu.index()).name()).isEqualTo(gpu.name()).isNotBlank();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void memoryIsAlignedZeroedAndKeepsItsBytesForAnyThread(boolean managed) throws Exception {
        for (Gpu gpu : gpus()) {
            try (GpuMemory memory = managed ? gpu.allocateManaged(LENGTH) : gpu.allocate(LENGTH);
                    ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
                assertThat(memory.deviceAddress() % 65536).isZero();
                assertThat(contents(memory, 0, LENGTH)).isEqualTo(new byte[LENGTH]);

                byte[] data = random(LENGTH - 3, 1);
                threads.submit(() -> memory.write(3, MemorySegment.ofArray(data)))
                        .get();
                assertThat(contents(memory, 3, data.length)).isEqualTo(data);
                assertThatIndexOutOfBoundsException().isThrownBy(() -> memory.write(4, MemorySegment.ofArray(data)));
            }
        }
    }

    @Test
    void dmaBufIsExportedExactlyWhereTheDriverSaysSo() throws IOException {
        for (Gpu gpu : gpus()) {
            try (GpuMemory memory = gpu.allocate(1)) {
                if (gpu.exportsDmaBuf()) {
                    int descriptor = memory.exportDmaBuf(false).descriptor();
                    System.out.println(
                            gpu + " exported " + Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)));
                    assertThat(NativeFunction.CLOSE.call(descriptor).failed()).isFalse();
                } else {
                    System.out.println(gpu + " cannot export a dma-buf");
                    assertThatThrownBy(() -> memory.exportDmaBuf(false)).hasMessageContaining("open kernel modules");
                }
            }
        }
    }

    @Test
    void tooMuchSaysHowMuchIsFree() {
        assertThatExceptionOfType(GpuException.class)
                .isThrownBy(() -> Gpu.at(0).allocate(1L << 45))
                .withMessageMatching(".*(CUDA_ERROR_OUT_OF_MEMORY|hipErrorOutOfMemory).*")
                .withMessageContaining("bytes free");
    }

    @Test
    void driverVouchesForAWrappedPointer() {
        Gpu gpu = gpus().getLast();
        try (GpuMemory owner = gpu.allocate(LENGTH)) {
            owner.write(0, MemorySegment.ofArray(random(LENGTH, 2)));
            try (GpuMemory part = gpu.unsafeWrap(owner.deviceAddress() + 7, 5000)) {
                assertThat(contents(part, 0, 5000)).isEqualTo(contents(owner, 7, 5000));
                if (gpu.exportsDmaBuf()) {
                    assertThat(NativeFunction.CLOSE
                                    .call(part.exportDmaBuf(false).descriptor())
                                    .failed())
                            .isFalse();
                }
            }
            assertThat(contents(owner, 0, LENGTH)).isEqualTo(random(LENGTH, 2));
            assertThatThrownBy(() -> gpu.unsafeWrap(owner.deviceAddress(), 1L << 40))
                    .hasMessageContaining("bytes of that allocation");
            assertThatThrownBy(() -> gpu.unsafeWrap(4096, 1)).hasMessageContaining("no GPU memory at 0x1000");
        }
    }
}
