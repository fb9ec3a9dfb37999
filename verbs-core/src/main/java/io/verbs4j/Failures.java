package io.verbs4j;

import io.verbs4j.internal.Errno;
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
        String failure = verb + " failed: " + Errno.describe(errno) + ". ";
        if (errno == Errno.ENOSYS || errno == Errno.EOPNOTSUPP || errno == Errno.EPROTONOSUPPORT) {
            return new UnsupportedVerbException(
                    verb,
                    errno,
                    failure + "The device or the installed rdma-core lacks this feature; verbs4j needs rdma-core 32"
                            + " or later.");
        }
        return new VerbsException(verb, errno, failure + cure);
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
