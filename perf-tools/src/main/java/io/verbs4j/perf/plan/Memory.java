package io.verbs4j.perf.plan;

import io.verbs4j.DmaBufOption;
import io.verbs4j.Gpu;
import io.verbs4j.GpuVendor;
import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where the test's buffers come from, and how they are registered.
 *
 * @param nullRegion whether the NIC discards what arrives and sends zeros, with no memory behind it
 * @param payload the pattern to send in place of random bytes
 */
@SuppressWarnings("ArrayRecordComponent") // The pattern is never compared.
public record Memory(
        boolean hugePages,
        @Nullable InFile file,
        @Nullable OnGpu gpu,
        boolean nullRegion,
        boolean onDemand,
        boolean regionPerQueuePair,
        boolean relaxed,
        byte @Nullable [] payload) {
    /** Ordinary host memory. */
    public static final Memory DEFAULT = of(null, true);

    /** A file to map, from this offset on. */
    public record InFile(Path path, long offset) {}

    /** A GPU, by its PCI address, or its vendor's number for it, or else its index among all. */
    public record OnGpu(
            @Nullable GpuVendor vendor,
            int index,
            @Nullable String pciAddress,
            boolean onlyDmaBuf,
            Set<DmaBufOption> dmaBufOptions,
            boolean managed) {
        public Gpu find() {
            return pciAddress != null
                    ? Gpu.atPciAddress(pciAddress)
                    : vendor == null ? Gpu.at(index) : Gpu.at(vendor, index);
        }
    }

    private static Memory of(@Nullable OnGpu gpu, boolean relaxed) {
        return new Memory(false, null, gpu, false, false, false, relaxed, null);
    }

    /** The device memory of the GPU that has this index. */
    public static Memory ofGpu(int index) {
        return of(new OnGpu(null, index, null, false, Set.of(), false), true);
    }

    /** The same, reached through the NIC's Data Direct function. */
    public static Memory ofGpuByDataDirect(int index) {
        return of(new OnGpu(null, index, null, true, Set.of(DmaBufOption.DATA_DIRECT), false), true);
    }

    /** Ordinary memory, registered with the same ordering. */
    public Memory plain() {
        return of(null, relaxed);
    }

    public boolean allowsInline() {
        return file == null && gpu == null && !nullRegion;
    }
}
