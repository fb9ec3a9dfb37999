package io.verbs4j.internal.runtime;

import io.verbs4j.internal.ffi.NativeFunction;

/**
 * Linux's {@code membarrier}, which makes every running thread of this process execute a full memory fence. A thread
 * that rarely needs to be ordered with another can so pay for both, and the other needs no fence of its own.
 */
final class Membarrier {
    /** The system call's number on x86-64 and AArch64, or -1 elsewhere. */
    private static final int NUMBER = switch (System.getProperty("os.arch", "")) {
        case "amd64" -> 324;
        case "aarch64" -> 283;
        default -> -1;
    };

    private static final int PRIVATE_EXPEDITED = 1 << 3;
    private static final int REGISTER_PRIVATE_EXPEDITED = 1 << 4;

    /** False before Linux 4.14, and where a seccomp profile forbids the call. */
    static final boolean AVAILABLE = NUMBER > 0 && succeeds(REGISTER_PRIVATE_EXPEDITED) && succeeds(PRIVATE_EXPEDITED);

    private Membarrier() {}

    static void fenceAllThreads() {
        while (AVAILABLE && !succeeds(PRIVATE_EXPEDITED)) {
            // Once it has worked, it fails only while the kernel is short of memory.
            Thread.onSpinWait();
        }
    }

    private static boolean succeeds(int command) {
        return !NativeFunction.SYSCALL.call(NUMBER, command, 0, 0).failed();
    }
}
