package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.Arguments;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.Set;
import java.util.function.Supplier;

/** Maps and registers each kind of memory for a {@link ProtectionDomain}, whose methods of the same names document them. */
final class RegionFactory {
    private static final int LOCAL_WRITE = ibverbs_h.IBV_ACCESS_LOCAL_WRITE();

    /** What may rule out memory that the CPU cannot touch. */
    private static final int REFUSED_BY_DEVICE_MEMORY = WorkRequestBits.INLINE | WorkRequestBits.RECEIVES;

    private final ProtectionDomain domain;

    RegionFactory(ProtectionDomain domain) {
        this.domain = domain;
    }

    MemoryRegion allocate(long length, Access... access) {
        int flags = flags(access) | LOCAL_WRITE;
        boolean sparse = (flags & Access.ON_DEMAND.flag) != 0;
        return registerFresh(Mapping.anonymous(positive(length), sparse), flags);
    }

    MemoryRegion allocateHugePages(long length, Access... access) {
        int flags = flags(access) | LOCAL_WRITE;
        return registerFresh(Mapping.hugePages(positive(length)), flags);
    }

    MemoryRegion register(HostMemory memory, Access... access) {
        int flags = flags(access) | LOCAL_WRITE;
        Mapping mapping = memory.lend();
        return register(mapping, flags, 0, SegmentView.of(mapping, false));
    }

    MemoryRegion map(FileChannel file, FileChannel.MapMode mode, long offset, long length, Access... access)
            throws IOException {
        boolean readOnly = mode.equals(FileChannel.MapMode.READ_ONLY);
        int flags = flagsFor(readOnly, access);
        Mapping mapping = Mapping.file(file, mode, offset, positive(length));
        return register(
                mapping,
                flags,
                WorkRequestBits.INLINE | (readOnly ? WorkRequestBits.FILLS : 0),
                SegmentView.of(mapping, readOnly));
    }

    MemoryRegion registerDmaBuf(int descriptor, long offset, long length, Access... access) {
        Arguments.requireWithin(offset, positive(length), Long.MAX_VALUE);
        int flags = flags(access) | LOCAL_WRITE;

        // Should the provider touch the region's addresses after all, it finds blank pages of ours there.
        Mapping addresses = Mapping.placeholder(offset, length);
        return adopt(addresses, () -> {
            Registration region = Registration.ofDmaBuf(domain, descriptor, offset, addresses, flags);
            return new MemoryRegion(domain, addresses, region, flags, REFUSED_BY_DEVICE_MEMORY, null, null);
        });
    }

    MemoryRegion register(GpuMemory memory, Access... access) {
        if (memory.managed) {
            return register(memory, GpuRegistration.ON_DEMAND, access);
        }
        long ioAddress = ioAddressFor(memory.address, memory.length(), flags(access));
        try {
            return register(memory, GpuRegistration.DMA_BUF, Set.of(), ioAddress, flags(access));
        } catch (GpuException first) {
            try {
                return register(memory, GpuRegistration.PEER_MEMORY, Set.of(), ioAddress, flags(access));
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
        return register(memory, way, Set.of(), access);
    }

    MemoryRegion register(GpuMemory memory, GpuRegistration way, Set<DmaBufOption> options, Access... access) {
        int flags = flags(access) | (way == GpuRegistration.ON_DEMAND ? Access.ON_DEMAND.flag : 0);
        return register(memory, way, options, ioAddressFor(memory.address, memory.length(), flags), flags);
    }

    private MemoryRegion register(
            GpuMemory memory, GpuRegistration way, Set<DmaBufOption> options, long ioAddress, int access) {
        boolean onDemand = way == GpuRegistration.ON_DEMAND;
        int flags = access | LOCAL_WRITE;
        if (memory.managed != onDemand || (!onDemand && (flags & Access.ON_DEMAND.flag) != 0)) {
            throw new IllegalArgumentException("Managed memory is registered on demand, and device memory never is.");
        }

        Mapping mapping = memory.lend();
        return adopt(mapping, () -> {
            Registration region = GpuRegistrar.register(domain, memory, way, options, mapping, ioAddress, flags);
            return new MemoryRegion(domain, mapping, region, flags, REFUSED_BY_DEVICE_MEMORY, way, null);
        });
    }

    MemoryRegion createNull(long length) {
        Mapping addresses = Mapping.placeholder(0, positive(length));
        return adopt(addresses, () -> {
            Registration region = Registration.ofNothing(domain, addresses);
            return new MemoryRegion(domain, addresses, region, LOCAL_WRITE, WorkRequestBits.INLINE, null, null);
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
                SegmentView.borrowed(memory));
    }

    static long positive(long length) {
        if (length < 1) {
            throw new IllegalArgumentException("A memory region's length must be at least 1, not " + length + ".");
        }
        return length;
    }

    private int flags(Access... access) {
        int flags = Access.flags(access);
        DeviceAttributes device = domain.device.attributes();
        if ((flags & Access.REMOTE_READ.flag) != 0 && !device.supportsReads()) {
            throw Failures.lackingOnInstance(domain.device, "ibv_reg_mr", Operation.READ);
        }
        if ((flags & Access.REMOTE_WRITE.flag) != 0 && !device.supportsWrites()) {
            throw Failures.lackingOnInstance(domain.device, "ibv_reg_mr", Operation.WRITE);
        }
        if ((flags & (Access.REMOTE_ATOMIC.flag | Access.WINDOW_BIND.flag)) != 0
                && device.srd().isPresent()) {
            throw Failures.lacking(domain.device, "ibv_reg_mr", "atomic operations or memory windows");
        }
        return flags;
    }

    private int flagsFor(boolean readOnly, Access... access) {
        int flags = flags(access);
        if (readOnly && (flags & Access.REMOTE_CHANGE) != 0) {
            throw new IllegalArgumentException("Read-only memory cannot allow remote writes or atomics.");
        }
        return readOnly ? flags : flags | LOCAL_WRITE;
    }

    /** Memory answers to its own addresses, unless a peer may hold a key for those from an earlier region. */
    private long ioAddressFor(long address, long length, int flags) {
        boolean safe = (flags & Access.REMOTE) == 0 || domain.exposed.claim(address, length);
        return safe || !domain.device.attributes().quirks.needsIoAddress((flags & Access.ON_DEMAND.flag) != 0)
                ? address
                : FreshAddresses.nextForDevice(address, length);
    }

    /** For writable memory that was just mapped at {@link FreshAddresses}. */
    private MemoryRegion registerFresh(Mapping mapping, int flags) {
        return register(mapping, mapping.address(), flags, 0, SegmentView.of(mapping, false));
    }

    private MemoryRegion register(Mapping mapping, int flags, int refuses, SegmentView view) {
        return register(mapping, ioAddressFor(mapping.address(), mapping.length(), flags), flags, refuses, view);
    }

    private MemoryRegion register(Mapping mapping, long ioAddress, int flags, int refuses, SegmentView view) {
        return adopt(
                mapping,
                () -> new MemoryRegion(
                        domain,
                        mapping,
                        Registration.ofHostMemory(domain, mapping, ioAddress, flags),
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
