package io.verbs4j.perf.plan;

import io.verbs4j.Gpu;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Where the test's buffers come from, and how they are registered. */
public record Memory(
        boolean hugePages,
        @Nullable Path file,
        @Nullable OnGpu gpu,
        boolean onDemand,
        boolean regionPerQueuePair,
        boolean relaxed) {
    /** Ordinary host memory. */
    public static final Memory DEFAULT = new Memory(false, null, null, false, false, true);

    /** A GPU, by its PCI address or else its index. */
    public record OnGpu(int index, @Nullable String pciAddress, boolean onlyDmaBuf, boolean managed) {
        public Gpu find() {
            return pciAddress == null ? Gpu.at(index) : Gpu.atPciAddress(pciAddress);
        }
    }

    /** The device memory of the GPU that has this index in CUDA. */
    public static Memory ofGpu(int index) {
        return new Memory(false, null, new OnGpu(index, null, false, false), false, false, true);
    }

    /** Ordinary memory, registered with the same ordering. */
    public Memory plain() {
        return new Memory(false, null, null, false, false, relaxed);
    }

    public boolean allowsInline() {
        return file == null && gpu == null;
    }
}
