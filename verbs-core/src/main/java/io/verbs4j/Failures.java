package io.verbs4j;

import io.verbs4j.internal.Errno;
import io.verbs4j.internal.NativeLibrary;
import io.verbs4j.internal.Outcome;

/** Turns failed native calls into exceptions. */
final class Failures {
    static final String SEE_KERNEL_LOG = "The device may have been reset or removed: see the kernel log.";

    private Failures() {}

    /** Returns the call's value, or throws with the given cure. */
    static long check(Outcome outcome, String cure) {
        if (outcome.failed()) {
            throw of(outcome, cure);
        }
        return outcome.value();
    }

    static VerbsException of(Outcome outcome, String cure) {
        String verb = outcome.function();
        int errno = outcome.errno();
        if (errno == Errno.ENOSYS || errno == Errno.EOPNOTSUPP || errno == Errno.EPROTONOSUPPORT) {
            return unsupported(outcome, "The device or the installed rdma-core lacks this feature.");
        }
        return new VerbsException(verb, errno, describe(outcome) + cure);
    }

    static UnsupportedVerbException unsupported(Outcome outcome, String cure) {
        return new UnsupportedVerbException(
                outcome.function(),
                outcome.errno(),
                outcome.errno() == Errno.ENOSYS
                        ? describe(outcome) + "The installed rdma-core or the kernel is too old for it: upgrade."
                        : describe(outcome) + cure);
    }

    /** For a feature that the device's attributes rule out. */
    static UnsupportedVerbException lacking(Device device, String verb, String feature) {
        return new UnsupportedVerbException(verb, Errno.EOPNOTSUPP, device + " does not support " + feature + ".");
    }

    static String describe(Outcome outcome) {
        return outcome.function() + " failed: " + Errno.describe(outcome.errno()) + ". ";
    }

    static VerbsException ofDescriptor(Outcome outcome) {
        return of(outcome, "Check the limit on open files with 'ulimit -n'.");
    }

    static void load(NativeLibrary library, String cure) {
        try {
            library.load();
        } catch (IllegalArgumentException missing) {
            throw new LibraryUnavailableException(cure, missing);
        } catch (IllegalCallerException denied) {
            Module module = Failures.class.getModule();
            throw new LibraryUnavailableException(
                    "The JVM denies verbs4j native access. Start it with --enable-native-access="
                            + (module.isNamed() ? module.getName() : "ALL-UNNAMED") + ".",
                    denied);
        }
    }

    /** Checks a call that pins memory, whose usual failure is the locked-memory limit. */
    static long checkPinning(Outcome outcome, String subject, String otherwise) {
        int errno = outcome.errno();
        if (errno == Errno.ENOMEM || errno == Errno.EPERM || errno == Errno.EAGAIN) {
            throw of(
                    outcome,
                    "Could not pin " + subject + ". "
                            + LockedMemory.ofThisProcess().advice());
        }
        return check(outcome, otherwise);
    }
}
