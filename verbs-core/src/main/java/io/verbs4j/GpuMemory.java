package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbs4j.internal.ffi.Cuda;
import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.runtime.Arguments;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Memory of a GPU, which the CPU reaches only by copying. {@linkplain ProtectionDomain#register(GpuMemory, Access...)
 * Register} it with any number of devices. Only closing frees it. Thread-safe.
 */
public final class GpuMemory implements AutoCloseable {

    private static final long STAGING_BYTES = 1 << 20;

    /** The stream that {@code cuMemcpyHtoD} uses. */
    private static final long DEFAULT_STREAM = 0;

    final long address;
    final boolean managed;

    private final Gpu gpu;
    private final long length;
    private final long context;
    private final GpuAllocation allocation;
    private final ReentrantLock lock = new ReentrantLock();
    private final Set<Object> registrations = new HashSet<>();
    private Runnable onClose = () -> {};
    private boolean closed;

    private GpuMemory(Gpu gpu, long length, Supplier<GpuAllocation> source) {
        if (length < 1 || length > Long.MAX_VALUE / 2) {
            throw new IllegalArgumentException(
                    "A GPU allocation's length must be at least 1 and possible, not " + length + ".");
        }
        this.gpu = gpu;
        this.length = length;

        // The primary context is the one that CUDA's runtime uses, so other libraries' kernels can reach this memory.
        context = CudaDriver.ask(Cuda.PRIMARY_CONTEXT_RETAIN, gpu.handle);
        try {
            allocation = inContext(source);
        } catch (RuntimeException failure) {
            Cuda.PRIMARY_CONTEXT_RELEASE.call(gpu.handle);
            throw failure;
        }
        address = allocation.address();
        managed = allocation.managed();
    }

    static GpuMemory allocate(Gpu gpu, long length, boolean managed) {
        return new GpuMemory(gpu, length, () -> GpuAllocation.create(gpu, length, managed));
    }

    static GpuMemory wrap(Gpu gpu, long address, long length) {
        return new GpuMemory(gpu, length, () -> GpuAllocation.borrow(gpu, address, length));
    }

    /** {@return the GPU that it is on} */
    public Gpu gpu() {
        return gpu;
    }

    /** {@return the size in bytes that was asked for} */
    public long length() {
        return length;
    }

    /** {@return its {@code CUdeviceptr} in the GPU's primary context, to pass to kernels} */
    public long deviceAddress() {
        return address;
    }

    /**
     * Copies from the host, and returns once the bytes are there.
     *
     * @param offset where they go in this memory
     * @param source the bytes, on or off the heap
     * @throws IndexOutOfBoundsException if they do not fit
     */
    public void write(long offset, MemorySegment source) {
        copy(offset, source, true);
    }

    /**
     * Copies to the host.
     *
     * @param offset where the bytes start in this memory
     * @param destination what to fill, on or off the heap
     * @throws IndexOutOfBoundsException if this memory ends first
     */
    public void read(long offset, MemorySegment destination) {
        copy(offset, destination, false);
    }

    /** Goes through a buffer of ours, since the caller's could be moved or freed under the driver. */
    private void copy(long offset, MemorySegment host, boolean toDevice) {
        Arguments.requireWithin(offset, /* length= */ host.byteSize(), /* size= */ length);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment staging = arena.allocate(Math.min(host.byteSize(), STAGING_BYTES));
            whileOpen(() -> inContext(() -> {
                for (long done = 0; done < host.byteSize(); done += STAGING_BYTES) {
                    long bytes = Math.min(STAGING_BYTES, host.byteSize() - done);
                    if (toDevice) {
                        MemorySegment.copy(host, done, staging, 0, bytes);
                        CudaDriver.check(Cuda.COPY_TO_DEVICE, address + offset + done, staging.address(), bytes);
                    } else {
                        CudaDriver.check(Cuda.COPY_TO_HOST, staging.address(), address + offset + done, bytes);
                        MemorySegment.copy(staging, 0, host, done, bytes);
                    }
                }
                if (toDevice) {
                    // A copy from pageable memory may return once the driver has staged it. SYNC_MEMOPS forbids that,
                    // but managed memory and memory from cuMemMap do not have the setting.
                    CudaDriver.check(Cuda.STREAM_SYNCHRONIZE, DEFAULT_STREAM);
                }
                return 0;
            }));
        }
    }

    /**
     * Returns a part of this memory, which can be registered by itself. This memory refuses to close until the part is closed.
     *
     * @param offset where the part starts
     * @param size its length, at least 1
     * @return the part, which the caller closes
     * @throws IndexOutOfBoundsException if it does not lie within this memory
     */
    public GpuMemory slice(long offset, long size) {
        Arguments.requireWithin(offset, /* length= */ size, /* size= */ length);
        return whileOpen(() -> {
            GpuMemory part = new GpuMemory(gpu, size, () -> new GpuAllocation(address + offset, 0, managed));
            part.onClose = lend().unmap();
            return part;
        });
    }

    /** Returns where the memory starts in its dma-buf, which has whole pages of the host. */
    long offsetInDmaBuf() {
        return address % Mapping.PAGE;
    }

    /** Returns a new descriptor for the memory's pages, which the caller closes. */
    int exportDmaBuf(boolean throughPcie) {
        if (!gpu.exportsDmaBuf()) {
            throw new GpuException(
                    Cuda.GET_HANDLE_FOR_RANGE.symbol.name,
                    Errno.EOPNOTSUPP,
                    "The driver of " + gpu
                            + " cannot export a dma-buf. That takes a data-centre GPU, NVIDIA's open kernel modules of 515 or later, and Linux 5.12.");
        }
        return whileOpen(() -> inContext(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment descriptor = arena.allocate(JAVA_INT);
                int result = Cuda.GET_HANDLE_FOR_RANGE.call(
                        descriptor.address(),
                        address - offsetInDmaBuf(),
                        Math.ceilDiv(offsetInDmaBuf() + length, Mapping.PAGE) * Mapping.PAGE,
                        Cuda.CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD,
                        throughPcie ? Cuda.CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE : 0);
                if (result != 0) {
                    throw CudaDriver.failure(
                            Cuda.GET_HANDLE_FOR_RANGE,
                            result,
                            throughPcie
                                    ? "A PCIe mapping takes a driver for CUDA 12.8 or later, and a GPU that offers one, such as a Grace system's."
                                    : "The driver would not export a dma-buf: see the kernel log.");
                }
                return descriptor.get(JAVA_INT, 0);
            }
        }));
    }

    /** Keeps the memory from being closed until the mapping is given up. No CPU write can be pending for it. */
    Mapping lend() {
        Object loan = new Object();
        whileOpen(() -> registrations.add(loan));
        Runnable giveBack = () -> {
            lock.lock();
            try {
                registrations.remove(loan);
            } finally {
                lock.unlock();
            }
        };
        return new Mapping(address, length, giveBack, giveBack);
    }

    /**
     * Frees the memory, unless another library owns it.
     *
     * @throws IllegalStateException if it is still registered; it then stays open
     */
    @Override
    public void close() {
        lock.lock();
        try {
            if (closed) {
                return;
            }
            if (!registrations.isEmpty()) {
                throw new IllegalStateException("The GPU memory is still registered as " + registrations.size()
                        + " region(s), buffer(s) or slice(s): close those first.");
            }
            inContext(() -> {
                allocation.free();
                return 0;
            });
            closed = true;
            Cuda.PRIMARY_CONTEXT_RELEASE.call(gpu.handle);
            onClose.run();
        } finally {
            lock.unlock();
        }
    }

    private <T> T whileOpen(Supplier<T> action) {
        lock.lock();
        try {
            if (closed) {
                throw new IllegalStateException("The GPU memory is closed.");
            }
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    /** The context belongs to the carrier, so the action must not park. */
    private <T> T inContext(Supplier<T> action) {
        CudaDriver.check(Cuda.CONTEXT_PUSH, context);
        try {
            return action.get();
        } finally {
            try (Arena arena = Arena.ofConfined()) {
                Cuda.CONTEXT_POP.call(arena.allocate(JAVA_LONG).address());
            }
        }
    }

    @Override
    public String toString() {
        return length + " bytes of " + gpu;
    }
}
