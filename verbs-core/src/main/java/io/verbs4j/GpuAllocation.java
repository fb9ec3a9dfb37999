package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbs4j.internal.ffi.Cuda;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Where some GPU memory lies. The GPU's context must be current for each method.
 *
 * @param owned the address to free; 0 for memory that another library owns
 */
record GpuAllocation(long address, long owned, boolean managed) {
    private static final long GPU_PAGE = 64 * 1024;

    private static long roundedUp(long value) {
        return Math.ceilDiv(value, GPU_PAGE) * GPU_PAGE;
    }

    /** Allocates zeroed memory, aligned to the GPU's pages. */
    static GpuAllocation create(Gpu gpu, long length, boolean managed) {
        // The driver promises less alignment than a page, so take one more.
        long bytes = roundedUp(length) + GPU_PAGE;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answers = arena.allocate(JAVA_LONG, 2);
            Cuda function = managed ? Cuda.MEMORY_ALLOCATE_MANAGED : Cuda.MEMORY_ALLOCATE;
            int result = managed
                    ? function.call(answers.address(), bytes, Cuda.CU_MEM_ATTACH_GLOBAL)
                    : function.call(answers.address(), bytes);
            if (result == Cuda.CUDA_ERROR_OUT_OF_MEMORY) {
                Cuda.MEMORY_GET_INFO.call(answers.address(), answers.address() + Long.BYTES);
                throw CudaDriver.failure(
                        function,
                        result,
                        gpu + " has " + answers.get(JAVA_LONG, 0) + " bytes free, and " + bytes
                                + " are needed. Ask for less, or stop what nvidia-smi shows using it.");
            } else if (result != 0) {
                throw CudaDriver.failure(function, result, "Check " + gpu + " with nvidia-smi.");
            }
            long start = answers.get(JAVA_LONG, 0);
            try {
                if (!managed) {
                    // GPUDirect's rule: a copy must be over when its call returns, since the NIC cannot wait for it.
                    long on = arena.allocateFrom(JAVA_INT, 1).address();
                    CudaDriver.check(Cuda.POINTER_SET_ATTRIBUTE, on, Cuda.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, start);
                }
                CudaDriver.check(Cuda.MEMORY_SET, start, 0, bytes);
                CudaDriver.check(Cuda.CONTEXT_SYNCHRONIZE);
            } catch (RuntimeException failure) {
                Cuda.MEMORY_FREE.call(start);
                throw failure;
            }
            return new GpuAllocation(roundedUp(start), start, managed);
        }
    }

    /** Asks the driver about another library's memory. */
    static GpuAllocation borrow(Gpu gpu, long address, long length) {
        long start = attribute(Cuda.CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address);
        long room = attribute(Cuda.CU_POINTER_ATTRIBUTE_RANGE_SIZE, address) - (address - start);
        long owner = attribute(Cuda.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
        if (length > room) {
            throw new IllegalArgumentException(
                    "Only " + room + " bytes of that allocation follow the address, not " + length + ".");
        } else if (owner != gpu.index()) {
            throw new IllegalArgumentException("That memory belongs to GPU " + owner + ", not to " + gpu + ".");
        }
        try (Arena arena = Arena.ofConfined()) {
            // Memory from cuMemMap refuses this setting, and can be registered all the same.
            Cuda.POINTER_SET_ATTRIBUTE.call(
                    arena.allocateFrom(JAVA_INT, 1).address(), Cuda.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address);
        }
        return new GpuAllocation(address, 0, attribute(Cuda.CU_POINTER_ATTRIBUTE_IS_MANAGED, address) != 0);
    }

    private static long attribute(int attribute, long address) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocate(JAVA_LONG);
            if (Cuda.POINTER_GET_ATTRIBUTE.call(answer.address(), attribute, address) != 0) {
                throw new IllegalArgumentException("The driver knows no GPU memory at 0x" + Long.toHexString(address)
                        + ". Pass a device pointer that is still allocated.");
            }
            return answer.get(JAVA_LONG, 0);
        }
    }

    void free() {
        if (owned != 0) {
            CudaDriver.check(Cuda.MEMORY_FREE, owned);
        }
    }
}
