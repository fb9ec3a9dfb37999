package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.DeferredUnmapper;
import io.verbs4j.internal.runtime.InFlightCounter;
import io.verbs4j.internal.runtime.QueueLock;
import io.verbs4j.internal.runtime.ResourceNode;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** A group of memory regions and the queue pairs that may use them. Thread-safe. */
public final class ProtectionDomain implements AutoCloseable {
    private static final int LOCAL_WRITE = ibverbs_h.IBV_ACCESS_LOCAL_WRITE();

    final Device device;
    final long handle;
    final ResourceNode resource;

    /** Changes whenever something that requests name starts to close, so that a batch posted again need not check. */
    private volatile long epoch;

    private final Set<WorkQueue> queues = new LinkedHashSet<>();
    private final DeferredUnmapper unmapper = new DeferredUnmapper();

    ProtectionDomain(Device device) {
        this.device = device;
        handle = Failures.check(
                NativeFunction.ALLOC_PD.call(device.context),
                "The device, or this container's rdma cgroup, allows no more protection domains: close some.");
        resource = new ResourceNode(ResourceNode.Kind.PROTECTION_DOMAIN, device.resource, this::destroy);
    }

    /** {@return the device that this domain belongs to} */
    public Device device() {
        return device;
    }

    /**
     * Allocates zeroed, page-aligned memory outside the heap, pins it and registers it with the device.
     *
     * @param length the size in bytes, at least 1
     * @param access what is allowed beyond local reads and writes
     * @return the region, which stays valid until it or this domain is closed, reachable or not
     * @throws VerbsException if the memory cannot be pinned; the message gives the limits in force
     */
    public MemoryRegion allocate(long length, Access... access) {
        int flags = Access.flags(access) | LOCAL_WRITE;
        boolean sparse = (flags & Access.ON_DEMAND.flag) != 0;
        return register(Mapping.anonymous(positive(length), sparse), flags, 0, Optional::of);
    }

    /**
     * Allocates as {@link #allocate} does, but from the system's reserved huge pages, which spare the device's address
     * cache.
     *
     * @param length the size in bytes, at least 1; whole pages are taken
     * @param access what is allowed beyond local reads and writes
     * @return the region
     * @throws VerbsException if too few huge pages are free
     */
    public MemoryRegion allocateHugePages(long length, Access... access) {
        int flags = Access.flags(access) | LOCAL_WRITE;
        return register(Mapping.hugePages(positive(length)), flags, 0, Optional::of);
    }

    /**
     * Maps part of a file and registers it. The region outlives the channel, and cannot be sent inline. Do not shorten
     * the file meanwhile: as with any mapping, that makes the lost pages fault.
     *
     * @param file open for reading, and for writing unless the mode is read-only
     * @param mode as for {@link FileChannel#map}; recent kernels pin a file for writing only on tmpfs and hugetlbfs
     * @param offset where the region starts in the file
     * @param length its size in bytes, at least 1
     * @param access what is allowed beyond local access
     * @return the region
     * @throws IOException if the file cannot be mapped
     */
    public MemoryRegion map(FileChannel file, FileChannel.MapMode mode, long offset, long length, Access... access)
            throws IOException {
        boolean readOnly = mode.equals(FileChannel.MapMode.READ_ONLY);
        int flags = flagsFor(readOnly, access);
        return register(
                Mapping.file(file, mode, offset, positive(length)),
                flags,
                WorkRequestBits.INLINE | (readOnly ? WorkRequestBits.FILLS : 0),
                whole -> Optional.of(readOnly ? whole.asReadOnly() : whole));
    }

    /**
     * Registers part of a dma-buf, such as a GPU's memory. The region has no segment, and cannot be sent inline. On
     * ConnectX, receives into it need {@code MLX5_SCATTER_TO_CQE=0} in the environment.
     *
     * @param descriptor the dma-buf, which may be closed once this returns
     * @param offset where the region starts in it
     * @param length its size in bytes, at least 1
     * @param access what is allowed beyond local reads and writes
     * @return the region
     * @throws UnsupportedVerbException if the device, the kernel or rdma-core cannot
     */
    public MemoryRegion registerDmaBuf(int descriptor, long offset, long length, Access... access) {
        Arguments.requireWithin(offset, positive(length), Long.MAX_VALUE);
        int flags = Access.flags(access) | LOCAL_WRITE;
        int refuses = Registration.refusedByDeviceMemory(device);
        // Should the provider touch the region's addresses after all, it finds blank pages of ours there.
        Mapping addresses = Mapping.placeholder(offset, length);
        return adopt(addresses, () -> {
            long region = Registration.ofDmaBuf(this, descriptor, offset, addresses, flags);
            return new MemoryRegion(this, addresses, region, flags, refuses, null, whole -> Optional.empty());
        });
    }

    /**
     * Registers a GPU's memory for GPUDirect RDMA: as a dma-buf if that works, else as peer memory; managed memory on
     * demand. The region has the limits of {@link #registerDmaBuf}'s, and keeps the memory from being closed.
     *
     * @param memory the memory, all of which is registered
     * @param access what is allowed beyond local reads and writes
     * @return the region, which {@linkplain MemoryRegion#gpuRegistration() tells the way that worked}
     * @throws GpuException if neither way works; it says what each lacks
     */
    public MemoryRegion register(GpuMemory memory, Access... access) {
        if (memory.managed) {
            return register(memory, GpuRegistration.ON_DEMAND, access);
        }
        try {
            return register(memory, GpuRegistration.DMA_BUF, access);
        } catch (GpuException first) {
            try {
                return register(memory, GpuRegistration.PEER_MEMORY, access);
            } catch (GpuException second) {
                throw new GpuException(
                        second.verb(),
                        second.errno(),
                        device + " cannot register the memory of " + memory.gpu() + " in either way. As a dma-buf: "
                                + first.getMessage() + " As peer memory: " + second.getMessage());
            }
        }
    }

    /**
     * Registers a GPU's memory in one way only.
     *
     * @param memory the memory, all of which is registered
     * @param way on demand for managed memory, and either other way for device memory
     * @param access what is allowed beyond local reads and writes
     * @return the region
     * @throws GpuException if that way does not work
     */
    public MemoryRegion register(GpuMemory memory, GpuRegistration way, Access... access) {
        boolean onDemand = way == GpuRegistration.ON_DEMAND;
        int flags = Access.flags(access) | LOCAL_WRITE | (onDemand ? Access.ON_DEMAND.flag : 0);
        if (memory.managed != onDemand || (!onDemand && (flags & Access.ON_DEMAND.flag) != 0)) {
            throw new IllegalArgumentException("Managed memory is registered on demand, and device memory never is.");
        }
        int refuses = Registration.refusedByDeviceMemory(device);
        Mapping mapping = memory.lend();
        return adopt(mapping, () -> {
            long region = GpuRegistrar.register(this, memory, way, mapping, flags);
            return new MemoryRegion(this, mapping, region, flags, refuses, way, whole -> Optional.empty());
        });
    }

    /**
     * Registers the caller's own memory. <b>This is the one way to crash the JVM or corrupt memory through this
     * library.</b> Keep the memory allocated until the region is closed and every read, atomic and receive that names
     * it has been polled, or its queue has been closed. Memory of an automatic arena is kept for you.
     *
     * @param memory native memory, at least 1 byte; it is also the region's {@link MemoryRegion#segment()}
     * @param access what is allowed beyond local access
     * @return the region; closing it leaves the memory alone
     */
    public MemoryRegion unsafeRegister(MemorySegment memory, Access... access) {
        if (!memory.isNative() || !memory.scope().isAlive()) {
            throw new IllegalArgumentException("Only live memory outside the heap can be registered: use allocate.");
        }
        positive(memory.byteSize());
        int flags = flagsFor(memory.isReadOnly(), access);
        return register(
                Mapping.borrowed(memory),
                flags,
                memory.isReadOnly() ? WorkRequestBits.FILLS : 0,
                whole -> Optional.of(memory));
    }

    private static long positive(long length) {
        if (length < 1) {
            throw new IllegalArgumentException("A memory region's length must be at least 1, not " + length + ".");
        }
        return length;
    }

    private static int flagsFor(boolean readOnly, Access... access) {
        int flags = Access.flags(access);
        if (readOnly && (flags & Access.REMOTE_CHANGE) != 0) {
            throw new IllegalArgumentException("Read-only memory cannot allow remote writes or atomics.");
        }
        return readOnly ? flags : flags | LOCAL_WRITE;
    }

    private MemoryRegion register(
            Mapping mapping, int flags, int refuses, Function<MemorySegment, Optional<MemorySegment>> view) {
        return adopt(
                mapping,
                () -> new MemoryRegion(
                        this, mapping, Registration.ofHostMemory(this, mapping, flags), flags, refuses, null, view));
    }

    private MemoryRegion adopt(Mapping mapping, Supplier<MemoryRegion> registration) {
        try {
            return resource.get(() -> {
                unmapper.unmapSettled();
                return registration.get();
            });
        } catch (RuntimeException failure) {
            mapping.unmap().run();
            throw failure;
        }
    }

    /**
     * {@return a new type 2 memory window, not yet bound}
     *
     * @throws UnsupportedVerbException if the device has none
     */
    public MemoryWindow createWindow() {
        return resource.get(() -> new MemoryWindow(this));
    }

    /**
     * Creates a reliable connected queue pair.
     *
     * @param options its port, completion queue and limits
     * @return the queue pair, not yet connected
     */
    public RcQueuePair createRcQueuePair(QpOptions options) {
        return resource.get(() -> new RcQueuePair(this, options));
    }

    /**
     * Creates an unreliable connected queue pair.
     *
     * @param options its port, completion queue and limits
     * @return the queue pair, not yet connected
     */
    public UcQueuePair createUcQueuePair(QpOptions options) {
        return resource.get(() -> new UcQueuePair(this, options));
    }

    /**
     * Creates an unreliable datagram queue pair.
     *
     * @param options its port, completion queue and limits
     * @return the queue pair, ready to send and receive
     */
    public UdQueuePair createUdQueuePair(QpOptions options) {
        return resource.get(() -> {
            UdQueuePair queuePair = new UdQueuePair(this, options);
            queuePair.resource.closeIfFails(queuePair::activate);
            return queuePair;
        });
    }

    /**
     * Creates a queue of receives for several queue pairs to draw on.
     *
     * @param depth how many may be outstanding, from 1 to {@link DeviceAttributes#maxSharedReceiveDepth()}
     * @param maxElements how many ranges of memory each may scatter to, at least 1
     * @return the queue, to be given to {@link QpOptions#sharedReceives}
     * @throws UnsupportedVerbException if the device has none
     */
    public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxElements) {
        return resource.get(() -> new SharedReceiveQueue(this, depth, maxElements));
    }

    /** Closes everything created from the domain, in dependency order, then the domain. */
    @Override
    public void close() {
        resource.close();
    }

    long epoch() {
        return epoch;
    }

    /** Called after a region, window or address handle is marked closed. On return no post can still be using it. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // written under the device's lock
    void awaitPostsInProgress() {
        epoch++;
        QueueLock.awaitHolders(queues);
    }

    void retire(MemoryRegion region, Mapping mapping) {
        List<InFlightCounter> counters = new ArrayList<>();
        for (WorkQueue queue : queues) {
            if (queue.forget(region)) {
                counters.add(queue.inFlight);
            }
        }
        unmapper.retire(mapping.discardPages(), mapping.unmap(), counters);
    }

    void remember(WorkQueue queue) {
        queues.add(queue);
    }

    /** For a queue that is destroyed, once no poll can be copying its data. */
    void forget(WorkQueue queue) {
        queues.remove(queue);
        queue.inFlight.abandon();
        unmapper.unmapSettled();
    }

    private void destroy() {
        Failures.check(NativeFunction.DEALLOC_PD.call(handle), Failures.SEE_KERNEL_LOG);
    }
}
