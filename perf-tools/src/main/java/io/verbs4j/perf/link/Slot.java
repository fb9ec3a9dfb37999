package io.verbs4j.perf.link;

import io.verbs4j.GpuMemory;
import io.verbs4j.MemoryRegion;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The part of a memory region that belongs to one queue pair. Its methods copy bytes from and to the Java heap.
 *
 * @param offset where the slot starts in the region
 * @param gpuMemory the GPU memory that the region registers; null for host memory
 */
public record Slot(
        MemoryRegion region, long offset, @Nullable GpuMemory gpuMemory) {
    public void write(long at, byte[] bytes, int length) {
        MemorySegment source = MemorySegment.ofArray(bytes).asSlice(0, length);
        if (gpuMemory == null) {
            region.segment().asSlice(offset + at).copyFrom(source);
        } else {
            gpuMemory.write(offset + at, source);
        }
    }

    public void read(long at, byte[] into, int length) {
        MemorySegment destination = MemorySegment.ofArray(into).asSlice(0, length);
        if (gpuMemory == null) {
            destination.copyFrom(region.segment().asSlice(offset + at, length));
        } else {
            gpuMemory.read(offset + at, destination);
        }
    }
}
