package io.verbs4j.internal.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** Memory by absolute address. One constant segment over everything lets the compiler drop nearly every check. */
public final class RawMemory {
    public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    public static final long CACHE_LINE = 64;

    private RawMemory() {}

    /** Returns a user-space address unchanged, but in a range from which the compiler can prove the last check too. */
    public static long bounded(long address) {
        return address & ((1L << 62) - 1);
    }

    public static int getInt(long address) {
        return ALL.get(JAVA_INT_UNALIGNED, address);
    }

    public static long getLong(long address) {
        return ALL.get(JAVA_LONG_UNALIGNED, address);
    }

    public static void setInt(long address, int value) {
        ALL.set(JAVA_INT_UNALIGNED, bounded(address), value);
    }

    public static void setLong(long address, long value) {
        ALL.set(JAVA_LONG_UNALIGNED, bounded(address), value);
    }

    /** The caller knows how long the memory lives. */
    public static MemorySegment slice(long address, long length) {
        return ALL.asSlice(address, length);
    }

    public static String getString(long address) {
        return ALL.getString(address);
    }

    /** Allocates zeroed whole cache lines, which only {@link #free} gives back. */
    public static MemorySegment allocate(long length) {
        long rounded = Math.ceilDiv(length, CACHE_LINE) * CACHE_LINE;
        NativeResult result = NativeFunction.ALIGNED_ALLOC.call(CACHE_LINE, rounded);
        if (result.failed()) {
            throw new OutOfMemoryError("The C library cannot allocate " + rounded + " bytes.");
        }
        return slice(result.value(), rounded).fill((byte) 0);
    }

    public static void free(long address) {
        NativeFunction.FREE.call(address);
    }
}
