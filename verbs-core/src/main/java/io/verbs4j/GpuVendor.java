package io.verbs4j;

/** The makers of the {@linkplain Gpu GPUs} whose memory can be registered. */
public enum GpuVendor {
    /** Through CUDA's driver, {@code libcuda.so.1}. No toolkit is needed. */
    NVIDIA,

    /** Through ROCm's HIP runtime, {@code libamdhip64.so} of version 5, 6 or 7. */
    AMD
}
