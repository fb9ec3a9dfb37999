package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_mr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.MemorySegment;
import java.security.SecureRandom;
import java.util.Set;
import java.util.function.LongFunction;

/**
 * A registration for peers alone, at an address that none of them can guess. It stands in for a {@link MemoryWindow} on a device
 * that has none, and for read-only memory, which takes none. Any connection of the domain may use it, but only with the secret
 * that {@link #remoteView()} has, and a wrong guess fails that connection. Creating and closing one are system calls.
 * Thread-safe. In C this is {@code ibv_reg_mr_iova2}.
 */
public final class MemoryAlias implements AutoCloseable {
    /** The address keeps its place in a huge page, so that the device can still map such pages whole. */
    private static final long ALIGNMENT = 2 << 20;

    private static final long ADDRESSES = 1L << 62;
    private static final SecureRandom RANDOM = new SecureRandom();

    private final ProtectionDomain domain;
    private final Mapping mapping;
    private final long handle;
    private final RemoteRegion remoteView;
    private final ResourceNode resource;

    private MemoryAlias(
            ProtectionDomain domain, Mapping mapping, boolean onDemand, LongFunction<Registration> register) {
        this.domain = domain;
        this.mapping = mapping;
        long address = RANDOM.nextLong(ADDRESSES / ALIGNMENT) * ALIGNMENT + mapping.address() % ALIGNMENT;
        Registration registration = register.apply(address);
        handle = registration.handle();
        if (registration.ioAddress() != address
                || !domain.device.attributes().quirks.honoursIoAddress(onDemand)) {
            NativeFunction.DEREG_MR.call(handle);
            throw Failures.lacking(domain.device, "ibv_reg_mr_iova2", "regions at an address that cannot be guessed");
        }
        remoteView = new RemoteRegion(address, mapping.length(), RawMemory.getInt(handle + ibv_mr.rkey$offset()));
        resource = new ResourceNode(ResourceNode.Kind.MEMORY_REGION, domain.resource, this::destroy);
        ResourceCounts.REGISTERED_BYTES.addAndGet(mapping.length());
    }

    private static MemoryAlias create(
            ProtectionDomain domain, Mapping mapping, boolean onDemand, LongFunction<Registration> register) {
        try {
            return domain.resource.get(() -> new MemoryAlias(domain, mapping, onDemand, register));
        } catch (RuntimeException failure) {
            mapping.unmap().run();
            throw failure;
        }
    }

    private static int flagsOf(Access... access) {
        int flags = Access.flags(access);
        return (flags & Access.REMOTE_CHANGE) == 0 ? flags : flags | ibverbs_h.IBV_ACCESS_LOCAL_WRITE();
    }

    /**
     * Lets peers reach the caller's own memory. <b>Keep it allocated until the alias is closed, or a peer may reach whatever takes
     * its place.</b>
     *
     * @param domain the domain of the connections that may use it
     * @param memory native memory, which is pinned once more
     * @param access what peers may do
     * @return the alias, which the caller closes
     * @throws VerbsException if the memory cannot be pinned
     */
    public static MemoryAlias unsafeOf(ProtectionDomain domain, MemorySegment memory, Access... access) {
        int flags = flagsOf(access);
        if (!memory.isNative() || !memory.scope().isAlive()) {
            throw new IllegalArgumentException("Only live memory outside the heap can be registered.");
        }
        if (memory.isReadOnly() && (flags & Access.REMOTE_CHANGE) != 0) {
            throw MemoryRegion.readOnly();
        }
        RegionFactory.positive(memory.byteSize());
        Mapping mapping = Mapping.borrowed(memory);
        return create(
                domain,
                mapping,
                (flags & Access.ON_DEMAND.flag) != 0,
                address -> Registration.ofHostMemory(domain, mapping, address, flags));
    }

    /**
     * Lets peers reach a GPU's memory, or a {@linkplain GpuMemory#slice part} of it.
     *
     * @param domain the domain of the connections that may use it
     * @param memory the memory, which refuses to close until the alias is closed
     * @param way how the domain's device registers it, as {@link MemoryRegion#gpuRegistration()} tells
     * @param access what peers may do
     * @return the alias, which the caller closes
     * @throws GpuException if that way does not work
     */
    public static MemoryAlias of(ProtectionDomain domain, GpuMemory memory, GpuRegistration way, Access... access) {
        int flags = flagsOf(access) | (way == GpuRegistration.ON_DEMAND ? Access.ON_DEMAND.flag : 0);
        Mapping mapping = memory.lend();
        return create(
                domain,
                mapping,
                way == GpuRegistration.ON_DEMAND,
                address -> GpuRegistrar.register(domain, memory, way, Set.of(), mapping, address, flags));
    }

    /** {@return what a peer needs to reach the memory} Give it only to peers that may. */
    public RemoteRegion remoteView() {
        return remoteView;
    }

    /** Ends the peers' access. In C this is {@code ibv_dereg_mr}. */
    @Override
    public void close() {
        resource.close();
    }

    private void destroy() {
        domain.device.checkDestroyed(NativeFunction.DEREG_MR.call(handle));
        ResourceCounts.REGISTERED_BYTES.addAndGet(-mapping.length());
        mapping.unmap().run();
    }

    @Override
    public String toString() {
        return resource.describe("for peers, of " + mapping.length() + " bytes on " + domain.device);
    }
}
