package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeLibrary;
import io.verbs4j.internal.ffi.NativeResult;
import java.lang.foreign.MemorySegment;

/** Turns failed native calls into exceptions. */
final class Failures {
    static final String SEE_KERNEL_LOG = "The device may have been reset or removed: see the kernel log.";

    static final String DEVICE_GONE =
            "The device was reset or removed, as the kernel log will show: close it, and open it again.";

    private Failures() {}

    /** Returns the call's value, or throws with the given cure. */
    static long check(NativeResult result, String cure) {
        if (result.failed()) {
            throw of(result, cure);
        }
        return result.value();
    }

    static VerbsException of(NativeResult result, String cure) {
        String verb = result.function();
        int errno = result.errno();
        if (errno == Errno.ENOSYS || errno == Errno.EOPNOTSUPP || errno == Errno.EPROTONOSUPPORT) {
            return unsupported(result, "The device or the installed rdma-core lacks this feature.");
        }
        // Every command on a context whose device has gone gives EIO, whatever it asks for.
        return new VerbsException(verb, errno, describe(result) + (errno == Errno.EIO ? DEVICE_GONE : cure));
    }

    static UnsupportedVerbException unsupported(NativeResult result, String cure) {
        return new UnsupportedVerbException(
                result.function(),
                result.errno(),
                result.errno() == Errno.ENOSYS
                        ? describe(result) + "The installed rdma-core or the kernel is too old for it: upgrade."
                        : describe(result) + cure);
    }

    /** For a feature that the device's attributes rule out. */
    static UnsupportedVerbException lacking(Device device, String verb, String feature) {
        return new UnsupportedVerbException(verb, Errno.EOPNOTSUPP, device + " does not support " + feature + ".");
    }

    /** For a read or a write on an EFA that has none. */
    static UnsupportedVerbException lackingOnInstance(Device device, String verb, Operation operation) {
        return lacking(
                device,
                verb,
                operation == Operation.READ
                        ? "RDMA reads on this instance type. Use sends"
                        : "RDMA writes, which need a newer instance type and rdma-core 46. Use "
                                + (device.attributes().supportsReads() ? "reads or sends" : "sends"));
    }

    static String describe(NativeResult result) {
        return result.function() + " failed: " + Errno.describe(result.errno()) + ". ";
    }

    static VerbsException ofDescriptor(NativeResult result) {
        return of(result, "Check the limit on open files with 'ulimit -n'.");
    }

    static void load(NativeLibrary library, String cure) {
        requireNativeAccess();
        try {
            library.load();
        } catch (IllegalArgumentException missing) {
            throw new LibraryUnavailableException(cure, missing);
        }
    }

    /** Call it before anything else that is native, whose classes could otherwise never be initialised again. */
    static void requireNativeAccess() {
        try {
            MemorySegment _ = MemorySegment.NULL.reinterpret(0);
        } catch (IllegalCallerException denied) {
            Module module = Failures.class.getModule();
            throw new LibraryUnavailableException(
                    "The JVM denies verbs4j native access. Start it with --enable-native-access="
                            + (module.isNamed() ? module.getName() : "ALL-UNNAMED") + ".",
                    denied);
        }
    }

    /** Checks a call that pins memory, whose usual failure is the locked-memory limit. */
    static long checkPinning(NativeResult result, String subject, String otherwise) {
        int errno = result.errno();
        if (errno == Errno.ENOMEM || errno == Errno.EPERM || errno == Errno.EAGAIN) {
            throw of(
                    result,
                    "Could not pin " + subject + ". "
                            + LockedMemory.ofThisProcess().advice());
        }
        return check(result, otherwise);
    }
}
