package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.runtime.ResourceNode;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.Set;

/** A group of memory regions and the queue pairs that may use them. Thread-safe. In C this is {@code ibv_pd}. */
public final class ProtectionDomain implements AutoCloseable {

    final Device device;
    final long handle;
    final ResourceNode resource;

    final DomainQueues queues = new DomainQueues();
    final ExposedAddresses exposed = new ExposedAddresses();

    private final RegionFactory regions = new RegionFactory(this);

    /** Whether it has ever had a region of a GPU's or another device's memory. */
    volatile boolean hasDeviceMemory;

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
     * Allocates zeroed, page-aligned memory outside the heap, pins it and registers it with the device. In C this is
     * {@code ibv_reg_mr}.
     *
     * @param length the size in bytes, at least 1
     * @param access what is allowed beyond local reads and writes
     * @return the region, which stays valid until it or this domain is closed, reachable or not
     * @throws VerbsException if the memory cannot be pinned; the message gives the limits in force
     */
    public MemoryRegion allocate(long length, Access... access) {
        return regions.allocate(length, access);
    }

    /**
     * Allocates as {@link #allocate} does, but from the system's reserved huge pages, which spare the device's address
     * cache. In C this is {@code ibv_reg_mr}.
     *
     * @param length the size in bytes, at least 1; whole pages are taken
     * @param access what is allowed beyond local reads and writes
     * @return the region
     * @throws VerbsException if too few huge pages are free
     */
    public MemoryRegion allocateHugePages(long length, Access... access) {
        return regions.allocateHugePages(length, access);
    }

    /**
     * Pins and registers memory that other domains and devices may register too. The region keeps the memory from being
     * closed. In C this is {@code ibv_reg_mr}.
     *
     * @param memory the memory, all of which is registered
     * @param access what is allowed beyond local reads and writes
     * @return the region; closing it leaves the memory alone
     */
    public MemoryRegion register(HostMemory memory, Access... access) {
        return regions.register(memory, access);
    }

    /**
     * Maps part of a file and registers it. The region outlives the channel, and cannot be sent inline. Do not shorten
     * the file meanwhile: as with any mapping, that makes the lost pages fault, which can crash the JVM. In C this is {@code ibv_reg_mr}.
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
        return regions.map(file, mode, offset, length, access);
    }

    /**
     * Registers part of a dma-buf, such as a GPU's memory. The region has no segment, and cannot be sent inline. For
     * receives, see {@link QpOptions#receivesIntoDeviceMemory(boolean)}. In C this is
     * {@code ibv_reg_dmabuf_mr}.
     *
     * @param descriptor the dma-buf, which may be closed once this returns
     * @param offset where the region starts in it
     * @param length its size in bytes, at least 1
     * @param access what is allowed beyond local reads and writes
     * @return the region
     * @throws UnsupportedVerbException if the device, the kernel or rdma-core cannot
     */
    public MemoryRegion registerDmaBuf(int descriptor, long offset, long length, Access... access) {
        return regions.registerDmaBuf(descriptor, offset, length, access);
    }

    /**
     * Registers a GPU's memory for GPUDirect RDMA: as a dma-buf if that works, else as peer memory; managed memory on
     * demand. The region has the limits of {@link #registerDmaBuf}'s, and keeps the memory from being closed. In C this
     * is {@code ibv_reg_dmabuf_mr} or {@code ibv_reg_mr}.
     *
     * @param memory the memory, all of which is registered
     * @param access what is allowed beyond local reads and writes
     * @return the region, which {@linkplain MemoryRegion#gpuRegistration() tells the way that worked}
     * @throws GpuException if neither way works; it says what each lacks
     */
    public MemoryRegion register(GpuMemory memory, Access... access) {
        return regions.register(memory, access);
    }

    /**
     * Registers a GPU's memory in one way only. In C this is {@code ibv_reg_dmabuf_mr} or {@code ibv_reg_mr}.
     *
     * @param memory the memory, all of which is registered
     * @param way on demand for managed memory, and either other way for device memory
     * @param access what is allowed beyond local reads and writes
     * @return the region
     * @throws GpuException if that way does not work
     */
    public MemoryRegion register(GpuMemory memory, GpuRegistration way, Access... access) {
        return regions.register(memory, way, access);
    }

    /**
     * Registers a GPU's device memory as a dma-buf, on a path that the options choose. In C this is
     * {@code ibv_reg_dmabuf_mr} or {@code mlx5dv_reg_dmabuf_mr}.
     *
     * @param memory the memory, which is freed only after the region is closed
     * @param options the path; with none, this is {@link GpuRegistration#DMA_BUF}
     * @param access what peers may do
     * @return the region
     * @throws GpuException if the GPU or the NIC has no such path
     */
    public MemoryRegion registerDmaBuf(GpuMemory memory, Set<DmaBufOption> options, Access... access) {
        return regions.register(memory, GpuRegistration.DMA_BUF, options, access);
    }

    /**
     * Creates a region without memory: the NIC discards what is written to it, and reads zeros from it. Transfers then
     * move no payload over PCIe. In C this is {@code ibv_alloc_null_mr}.
     *
     * @param length the range that requests may name
     * @return the region, which has no {@link MemoryRegion#segment()}
     * @throws UnsupportedVerbException if the device has no such region
     */
    public MemoryRegion createNullRegion(long length) {
        return regions.createNull(length);
    }

    /**
     * Registers the caller's own memory. <b>Freeing it too early crashes the JVM or corrupts memory.</b> Keep the memory
     * allocated until the region is closed and every receive that names it has been polled, or its queue has been
     * closed. Memory of an automatic arena is kept for you. In C this is {@code ibv_reg_mr}.
     *
     * @param memory native memory, at least 1 byte; it is also the region's {@link MemoryRegion#segment()}
     * @param access what is allowed beyond local access
     * @return the region; closing it leaves the memory alone
     */
    public MemoryRegion unsafeRegister(MemorySegment memory, Access... access) {
        return regions.unsafeRegister(memory, access);
    }

    /**
     * {@return a new type 2 memory window, not yet bound} In C this is {@code ibv_alloc_mw} with {@code IBV_MW_TYPE_2}.
     *
     * @throws UnsupportedVerbException if the device has none, or if its provider cannot create those that it advertises
     */
    public MemoryWindow createWindow() {
        return resource.get(() -> new MemoryWindow(this));
    }

    /**
     * Creates a reliable connected queue pair. In C this is {@code ibv_create_qp} with {@code IBV_QPT_RC}.
     *
     * @param options its port, completion queue and limits
     * @return the queue pair, not yet connected
     */
    public RcQueuePair createRcQueuePair(QpOptions options) {
        QpOptions resolved = device.directPath.resolve(options, Transport.RC);
        return resource.get(() -> new RcQueuePair(this, resolved));
    }

    /**
     * Creates an unreliable connected queue pair. In C this is {@code ibv_create_qp} with {@code IBV_QPT_UC}.
     *
     * @param options its port, completion queue and limits
     * @return the queue pair, not yet connected
     */
    public UcQueuePair createUcQueuePair(QpOptions options) {
        QpOptions resolved = device.directPath.resolve(options, Transport.UC);
        return resource.get(() -> new UcQueuePair(this, resolved));
    }

    /**
     * Creates an unreliable datagram queue pair. In C this is {@code ibv_create_qp} with {@code IBV_QPT_UD}.
     *
     * @param options its port, completion queue and limits
     * @return the queue pair, ready to send and receive
     */
    public UdQueuePair createUdQueuePair(QpOptions options) {
        QpOptions resolved = device.directPath.resolve(options, Transport.UD);
        return resource.get(() -> {
            UdQueuePair queuePair = new UdQueuePair(this, resolved);
            queuePair.resource.closeIfFails(queuePair::activate);
            return queuePair;
        });
    }

    /**
     * Creates the queue pair of an Elastic Fabric Adapter (EFA). In C this is {@code efadv_create_qp_ex}.
     *
     * @param options its port, completion queue and limits
     * @return the queue pair, ready to send and receive
     * @throws UnsupportedVerbException if the device is no EFA
     */
    public SrdQueuePair createSrdQueuePair(QpOptions options) {
        QpOptions resolved = device.directPath.resolve(options, Transport.SRD);
        return resource.get(() -> {
            SrdQueuePair queuePair = new SrdQueuePair(this, resolved);
            queuePair.resource.closeIfFails(queuePair::activate);
            return queuePair;
        });
    }

    /**
     * Creates a queue of receives for several queue pairs to draw on. In C this is {@code ibv_create_srq}.
     *
     * @param depth how many may be outstanding, from 1 to {@link DeviceAttributes#maxSharedReceiveDepth()}
     * @param maxElements how many ranges of memory each may scatter to, at least 1
     * @return the queue, to be given to {@link QpOptions#sharedReceives}
     * @throws UnsupportedVerbException if the device has none
     */
    public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxElements) {
        return resource.get(() -> new SharedReceiveQueue(this, depth, maxElements));
    }

    /**
     * Closes everything created from the domain, in dependency order, then the domain. In C this is
     * {@code ibv_dealloc_pd}.
     */
    @Override
    public void close() {
        resource.close();
    }

    private void destroy() {
        device.checkDestroyed(NativeFunction.DEALLOC_PD.call(handle));
    }

    /**
     * {@return the address of its {@code ibv_pd}, for a verb that this library lacks} <b>Using it after the close, or to
     * destroy the object, crashes the JVM.</b>
     */
    public long unsafeHandle() {
        resource.requireOpen();
        return handle;
    }

    @Override
    public String toString() {
        return resource.describe("of " + device);
    }
}
