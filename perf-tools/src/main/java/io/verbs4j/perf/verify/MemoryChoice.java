package io.verbs4j.perf.verify;

import io.verbs4j.Gpu;
import io.verbs4j.perf.host.PciePlacement;
import io.verbs4j.perf.link.Buffers;
import io.verbs4j.perf.plan.Memory;
import java.nio.file.Path;

/** Where this side's buffers are, as {@code --use_cuda} chooses. */
public sealed interface MemoryChoice {
    /** Ordinary host memory. */
    record Host() implements MemoryChoice {}

    /** One GPU for all rails, by its index in CUDA. */
    record OneGpu(int index) implements MemoryChoice {}

    /** For each rail, the GPU that is closest to its NIC on the PCIe tree. */
    record ClosestGpu() implements MemoryChoice {}

    /** Loads the GPU's driver if one is needed, and fails if the GPU is missing. */
    default void prepare() {
        Buffers.prepareFor(
                switch (this) {
                    case Host _ -> Memory.DEFAULT;
                    case OneGpu one -> Memory.ofGpu(one.index);
                    case ClosestGpu _ -> Memory.ofGpu(0);
                });
    }

    default Memory forDevice(String device, Path sys) {
        return switch (this) {
            case Host _ -> Memory.DEFAULT;
            case OneGpu one -> Memory.ofGpu(one.index);
            case ClosestGpu _ -> Memory.ofGpu(closestGpu(device, sys));
        };
    }

    private static int closestGpu(String device, Path sys) {
        return new PciePlacement(sys)
                .closestGpu(Gpu.list(), device)
                .map(Gpu::index)
                .orElse(0);
    }
}
