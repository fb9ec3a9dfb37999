package io.verbs4j;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Keeps a device's memory out of a receive queue that serves a queue pair with scatter to CQE. mlx5 would copy a small
 * message there with the CPU, and crash. Each side announces itself before it looks for the other.
 */
final class ScatterToCqe {
    private static final String CURE =
            "On ConnectX, register the memory before you create the queue pairs, or create them with"
                    + " QpOptions.receivesIntoDeviceMemory. Without libmlx5.so.1, start the JVM with MLX5_SCATTER_TO_CQE=0.";

    private final AtomicInteger queuePairs = new AtomicInteger();
    private volatile boolean deviceMemory;

    /** Counts a queue pair that scatters, even if this throws. */
    void addQueuePair() {
        queuePairs.incrementAndGet();
        if (deviceMemory) {
            throw new IllegalStateException(
                    "The shared receive queue has had a device's memory, which this queue pair would write with the CPU. "
                            + CURE);
        }
    }

    void removeQueuePair() {
        queuePairs.decrementAndGet();
    }

    void admitDeviceMemory() {
        if (!deviceMemory && queuePairs.get() == 0) {
            deviceMemory = true;
        }
        if (!deviceMemory || queuePairs.get() > 0) {
            throw new IllegalArgumentException(
                    "This queue delivers small receives by the CPU, which cannot write a device's memory. " + CURE);
        }
    }
}
