package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.Arguments;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** Maps and registers each kind of memory for a {@link ProtectionDomain}, whose methods of the same names document them. */
final class RegionFactory {
    private static final int LOCAL_WRITE = ibverbs_h.IBV_ACCESS_LOCAL_WRITE();

    private final ProtectionDomain domain;

    RegionFactory(ProtectionDomain domain) {
        this.domain = domain;
    }

    MemoryRegion allocate(long length, Access... access) {
        int flags = Access.flags(access) | LOCAL_WRITE;
        boolean sparse = (flags & Access.ON_DEMAND.flag) != 0;
        return register(Mapping.anonymous(positive(length), sparse), flags, 0, Optional::of);
    }

    MemoryRegion allocateHugePages(long length, Access... access) {
        int flags = Access.flags(access) | LOCAL_WRITE;
        return register(Mapping.hugePages(positive(length)), flags, 0, Optional::of);
    }

    MemoryRegion map(FileChannel file, FileChannel.MapMode mode, long offset, long length, Access... access)
            throws IOException {
        boolean readOnly = mode.equals(FileChannel.MapMode.READ_ONLY);
        int flags = flagsFor(readOnly, access);
        return register(
                Mapping.file(file, mode, offset, positive(length)),
                flags,
                WorkRequestBits.INLINE | (readOnly ? WorkRequestBits.FILLS : 0),
                whole -> Optional.of(readOnly ? whole.asReadOnly() : whole));
    }

    MemoryRegion registerDmaBuf(int descriptor, long offset, long length, Access... access) {
        Arguments.requireWithin(offset, positive(length), Long.MAX_VALUE);
        int flags = Access.flags(access) | LOCAL_WRITE;
        int refuses = Registration.refusedByDeviceMemory(domain.device);
        // Should the provider touch the region's addresses after all, it finds blank pages of ours there.
        Mapping addresses = Mapping.placeholder(offset, length);
        return adopt(addresses, () -> {
            long region = Registration.ofDmaBuf(domain, descriptor, offset, addresses, flags);
            return new MemoryRegion(domain, addresses, region, flags, refuses, null, whole -> Optional.empty());
        });
    }

    MemoryRegion register(GpuMemory memory, Access... access) {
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
                        domain.device + " cannot register the memory of " + memory.gpu()
                                + " in either way. As a dma-buf: " + first.getMessage() + " As peer memory: "
                                + second.getMessage());
            }
        }
    }

    MemoryRegion register(GpuMemory memory, GpuRegistration way, Access... access) {
        boolean onDemand = way == GpuRegistration.ON_DEMAND;
        int flags = Access.flags(access) | LOCAL_WRITE | (onDemand ? Access.ON_DEMAND.flag : 0);
        if (memory.managed != onDemand || (!onDemand && (flags & Access.ON_DEMAND.flag) != 0)) {
            throw new IllegalArgumentException("Managed memory is registered on demand, and device memory never is.");
        }
        int refuses = Registration.refusedByDeviceMemory(domain.device);
        Mapping mapping = memory.lend();
        return adopt(mapping, () -> {
            long region = GpuRegistrar.register(domain, memory, way, mapping, flags);
            return new MemoryRegion(domain, mapping, region, flags, refuses, way, whole -> Optional.empty());
        });
    }

    MemoryRegion unsafeRegister(MemorySegment memory, Access... access) {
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
                        domain,
                        mapping,
                        Registration.ofHostMemory(domain, mapping, flags),
                        flags,
                        refuses,
                        null,
                        view));
    }

    private MemoryRegion adopt(Mapping mapping, Supplier<MemoryRegion> registration) {
        try {
            return domain.resource.get(() -> {
                domain.queues.unmapSettled();
                return registration.get();
            });
        } catch (RuntimeException failure) {
            mapping.unmap().run();
            throw failure;
        }
    }
}
