package io.verbs4j;

import io.verbs4j.internal.Errno;
import io.verbs4j.internal.NativeFunction;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.provider.WorkRequestBits;

/** The calls that register memory, and what their failures mean. */
final class Registration {

    private Registration() {}

    static Outcome call(ProtectionDomain domain, Mapping mapping, int flags) {
        long address = mapping.address();
        // Only the newer entry point drops optional flags that the kernel does not know.
        return (flags & Access.RELAXED_ORDERING.flag) == 0
                ? NativeFunction.REG_MR.call(domain.handle, address, mapping.length(), flags)
                : NativeFunction.REG_MR_IOVA2.call(domain.handle, address, mapping.length(), address, flags);
    }

    static long ofHostMemory(ProtectionDomain domain, Mapping mapping, int flags) {
        long length = mapping.length();
        Outcome outcome = call(domain, mapping, flags);
        int errno = outcome.errno();
        // Older kernels say EINVAL.
        if ((flags & Access.ON_DEMAND.flag) != 0 && (errno == Errno.EOPNOTSUPP || errno == Errno.EINVAL)) {
            throw Failures.unsupported(outcome, domain.device + " has no on-demand paging: use pinned memory.");
        }
        return Failures.checkPinning(
                outcome,
                length + " bytes",
                errno == Errno.EFAULT
                        ? "The kernel cannot pin these pages. It pins a file for writing only on tmpfs or hugetlbfs:"
                                + " move the file, map it read-only, or use on-demand paging."
                        : "The device refused " + length + " bytes: try a smaller region.");
    }

    static long ofDmaBuf(ProtectionDomain domain, int descriptor, long offset, Mapping addresses, int flags) {
        Outcome outcome = NativeFunction.REG_DMABUF_MR.call(
                domain.handle, offset, addresses.length(), addresses.address(), descriptor, flags);
        if (outcome.errno() == Errno.EOPNOTSUPP || outcome.errno() == Errno.EPROTONOSUPPORT) {
            throw Failures.unsupported(
                    outcome, domain.device + " cannot register a dma-buf, which takes Linux 5.12 and a driver for it.");
        }
        return Failures.check(
                outcome, "Check that descriptor " + descriptor + " is an open dma-buf that covers the whole range.");
    }

    /** The bits of a command that may rule out memory which the CPU cannot touch. */
    static int refusedByDeviceMemory(Device device) {
        return WorkRequestBits.INLINE
                | (device.attributes().quirks.deliversReceivesByCpu() ? WorkRequestBits.RECEIVES : 0);
    }
}
