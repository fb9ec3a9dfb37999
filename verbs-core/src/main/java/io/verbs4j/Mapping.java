package io.verbs4j;

import io.verbs4j.internal.NativeFunction;

/** Zeroed, page-aligned memory from the kernel. Nothing frees it but {@link #unmap()}. */
record Mapping(long address, long length) {
    private static final int PROT_READ_WRITE = 0x3;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
    private static final int MADV_DONTNEED = 4;

    static Mapping anonymous(long length) {
        long address = Failures.check(
                NativeFunction.MMAP.call(0, length, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0),
                "The system cannot provide " + length + " bytes: ask for less.");
        return new Mapping(address, length);
    }

    /** Gives the pages back but keeps the addresses valid, so that a late write is harmless. */
    void discardPages() {
        NativeFunction.MADVISE.call(address, length, MADV_DONTNEED);
    }

    void unmap() {
        NativeFunction.MUNMAP.call(address, length);
    }
}
