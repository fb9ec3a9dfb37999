package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_mr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.provider.ContextOps;
import java.lang.foreign.MemorySegment;

/** The calls that register memory, and what their failures mean. */
final class Registration {

    private Registration() {}

    /** Requests name the memory's first byte by the I/O address. */
    static NativeResult call(ProtectionDomain domain, Mapping mapping, long ioAddress, int flags) {
        long address = mapping.address();
        // Only the newer entry point drops optional flags that the kernel does not know.
        return (flags & Access.RELAXED_ORDERING.flag) == 0 && ioAddress == address
                ? NativeFunction.REG_MR.call(domain.handle, address, mapping.length(), flags)
                : NativeFunction.REG_MR_IOVA2.call(domain.handle, address, mapping.length(), ioAddress, flags);
    }

    static long ofHostMemory(ProtectionDomain domain, Mapping mapping, int flags) {
        return ofHostMemory(domain, mapping, mapping.address(), flags);
    }

    static long ofHostMemory(ProtectionDomain domain, Mapping mapping, long ioAddress, int flags) {
        long length = mapping.length();
        NativeResult result = call(domain, mapping, ioAddress, flags);
        int errno = result.errno();
        // Older kernels say EINVAL.
        if ((flags & Access.ON_DEMAND.flag) != 0 && (errno == Errno.EOPNOTSUPP || errno == Errno.EINVAL)) {
            throw Failures.unsupported(result, domain.device + " has no on-demand paging: use pinned memory.");
        }
        if (errno == Errno.EFAULT
                && (flags & ibverbs_h.IBV_ACCESS_LOCAL_WRITE()) == 0
                && (flags & Access.WINDOW_BIND.flag) != 0) {
            throw Failures.of(
                    result,
                    "The kernel pins memory that takes windows for writing, and this is read-only. Leave out Access.WINDOW_BIND, or map the file with MapMode.PRIVATE, which copies it.");
        }
        return Failures.checkPinning(
                result,
                length + " bytes",
                errno == Errno.EFAULT
                        ? "The kernel cannot pin these pages. It pins a file for writing only on tmpfs or hugetlbfs:"
                                + " move the file, map it read-only, or use on-demand paging."
                        : "The device refused " + length + " bytes: try a smaller region.");
    }

    static long ofDmaBuf(ProtectionDomain domain, int descriptor, long offset, Mapping addresses, int flags) {
        NativeResult result = NativeFunction.REG_DMABUF_MR.call(
                domain.handle, offset, addresses.length(), addresses.address(), descriptor, flags);
        if (result.errno() == Errno.EOPNOTSUPP || result.errno() == Errno.EPROTONOSUPPORT) {
            throw Failures.unsupported(
                    result, domain.device + " cannot register a dma-buf, which takes Linux 5.12 and a driver for it.");
        }
        return Failures.check(
                result, "Check that descriptor " + descriptor + " is an open dma-buf that covers the whole range.");
    }

    static long ofNothing(ProtectionDomain domain) {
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
        return result.value();
    }
}
