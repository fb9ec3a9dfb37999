package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_mr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.provider.ContextOps;
import java.lang.foreign.MemorySegment;

/**
 * A registered {@code ibv_mr}, with the calls that make one and what their failures mean.
 *
 * @param ioAddress where the region starts for the device, which C calls its iova
 */
record Registration(long handle, long ioAddress) {
    /** One way to register some memory. */
    interface Call {
        NativeResult with(long ioAddress, int flags);
    }

    /** What came of a {@link Call}. The I/O address is fresh if it is not the memory's own. */
    record Attempt(NativeResult result, long ioAddress, boolean isFresh) {
        Registration registration() {
            return new Registration(result.value(), ioAddress);
        }

        /** Returns what to add to the cure of a failure that the I/O address may have caused. */
        String cureForAddress() {
            return isFresh && (result.errno() == Errno.EINVAL || result.errno() == Errno.EOPNOTSUPP)
                    ? " This domain has let peers reach these addresses before, so the region asked for a fresh I/O address."
                            + " If the device takes none, register the memory in a new protection domain."
                    : "";
        }
    }

    /** Makes the call. It never falls back to the memory's own address, at which a peer's old key could work. */
    static Attempt attempt(Mapping mapping, long ioAddress, int flags, Call call) {
        return new Attempt(relaxingIfRequired(ioAddress, flags, call), ioAddress, ioAddress != mapping.address());
    }

    /** A card that works only with relaxed ordering says so by nothing but this error. */
    private static NativeResult relaxingIfRequired(long ioAddress, int flags, Call call) {
        NativeResult result = call.with(ioAddress, flags);
        int relaxed = flags | Access.RELAXED_ORDERING.flag;
        return result.errno() == Errno.EOPNOTSUPP && relaxed != flags ? call.with(ioAddress, relaxed) : result;
    }

    /** The call that registers memory by its address in this process. */
    static Call byAddress(ProtectionDomain domain, Mapping mapping) {
        long address = mapping.address();
        // Only the newer entry point drops optional flags that the kernel does not know.
        return (ioAddress, flags) -> ioAddress == address && (flags & Access.RELAXED_ORDERING.flag) == 0
                ? NativeFunction.REG_MR.call(domain.handle, address, mapping.length(), flags)
                : NativeFunction.REG_MR_IOVA2.call(domain.handle, address, mapping.length(), ioAddress, flags);
    }

    static Registration ofHostMemory(ProtectionDomain domain, Mapping mapping, long ioAddress, int flags) {
        long length = mapping.length();
        Attempt attempt = attempt(mapping, ioAddress, flags, byAddress(domain, mapping));
        NativeResult result = attempt.result();
        int errno = result.errno();
        long largest = domain.device.attributes().maxRegionLength();
        if (result.failed() && largest > 0 && length > largest && (errno == Errno.EINVAL || errno == Errno.ENOMEM)) {
            throw Failures.of(
                    result,
                    "A region on " + domain.device + " has at most " + largest + " bytes, not " + length
                            + ": split the memory into several.");
        }
        // Older kernels say EINVAL.
        if ((flags & Access.ON_DEMAND.flag) != 0 && (errno == Errno.EOPNOTSUPP || errno == Errno.EINVAL)) {
            throw Failures.unsupported(
                    result, domain.device + " has no on-demand paging: use pinned memory." + attempt.cureForAddress());
        }
        if (errno == Errno.EFAULT
                && (flags & ibverbs_h.IBV_ACCESS_LOCAL_WRITE()) == 0
                && (flags & Access.WINDOW_BIND.flag) != 0) {
            throw Failures.of(
                    result,
                    "The kernel pins memory that takes windows for writing, and this is read-only. Leave out Access.WINDOW_BIND, or map the file with MapMode.PRIVATE, which copies it.");
        }
        Failures.checkPinning(
                result,
                length + " bytes",
                errno == Errno.EFAULT
                        ? "The kernel cannot pin these pages. It pins a file for writing only on tmpfs or hugetlbfs:"
                                + " move the file, map it read-only, or use on-demand paging."
                        : "The device refused " + length + " bytes: try a smaller region." + attempt.cureForAddress());
        return attempt.registration();
    }

    static Registration ofDmaBuf(ProtectionDomain domain, int descriptor, long offset, Mapping addresses, int flags) {
        NativeResult result = relaxingIfRequired(
                addresses.address(),
                flags,
                (ioAddress, access) -> NativeFunction.REG_DMABUF_MR.call(
                        domain.handle, offset, addresses.length(), ioAddress, descriptor, access));
        if (result.errno() == Errno.EOPNOTSUPP || result.errno() == Errno.EPROTONOSUPPORT) {
            throw Failures.unsupported(
                    result, domain.device + " cannot register a dma-buf, which takes Linux 5.12 and a driver for it.");
        }
        long handle = Failures.check(
                result, "Check that descriptor " + descriptor + " is an open dma-buf that covers the whole range.");
        return new Registration(handle, addresses.address());
    }

    static Registration ofNothing(ProtectionDomain domain, Mapping addresses) {
        NativeResult result = ContextOps.allocateNullRegion(domain.device.context, domain.handle);
        if (result.failed()) {
            throw Failures.unsupported(
                    result,
                    domain.device
                            + " has no null memory region, which ConnectX-4 and later have: use ordinary memory.");
        }
        // The provider sets only the local key, which serves a peer too.
        MemorySegment region = MemorySegment.ofAddress(result.value()).reinterpret(ibv_mr.sizeof());
        ibv_mr.rkey(region, ibv_mr.lkey(region));
        return new Registration(result.value(), addresses.address());
    }
}
