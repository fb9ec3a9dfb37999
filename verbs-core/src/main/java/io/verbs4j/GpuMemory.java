package io.verbs4j;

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

        context = gpu.driver.retainContext(gpu.ordinal());
        try {
            allocation = inContext(source);
        } catch (RuntimeException failure) {
            gpu.driver.releaseContext(gpu.ordinal());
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

    /** {@return its device pointer, to pass to kernels; on CUDA, one of the GPU's primary context} */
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
                        gpu.driver.copyToDevice(address + offset + done, staging.address(), bytes);
                    } else {
                        gpu.driver.copyToHost(staging.address(), address + offset + done, bytes);
                        MemorySegment.copy(staging, 0, host, done, bytes);
                    }
                }
                if (toDevice) {
                    gpu.driver.finishCopies();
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

    GpuDriver.DmaBuf exportDmaBuf(boolean throughPcie) {
        return whileOpen(() -> inContext(() -> gpu.driver.exportDmaBuf(gpu, address, length, throughPcie)));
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
                allocation.free(gpu.driver);
                return 0;
            });
            closed = true;
            gpu.driver.releaseContext(gpu.ordinal());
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

    private <T> T inContext(Supplier<T> action) {
        return gpu.driver.inContext(context, action);
    }

    @Override
    public String toString() {
        return length + " bytes of " + gpu;
    }
}
