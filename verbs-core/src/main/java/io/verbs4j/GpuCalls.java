package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbs4j.internal.ffi.NativeLibrary;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.LongConsumer;

/** The ways of calling that CUDA and HIP have in common. */
final class GpuCalls {
    static final String LOADER = "dlopen";
    static final int TEXT_BYTES = 256;

    private GpuCalls() {}

    static void load(NativeLibrary library, String whenMissing) {
        try {
            Failures.load(library, "");
        } catch (LibraryUnavailableException unavailable) {
            throw unavailable.getCause() instanceof IllegalCallerException
                    ? unavailable
                    : new GpuException(LOADER, 0, whenMissing);
        }
    }

    /** Returns the int or the long that a call writes to the address it is given. */
    static long number(LongConsumer call) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocate(JAVA_LONG);
            call.accept(answer.address());
            return answer.get(JAVA_LONG, 0);
        }
    }

    /** The same for a text of at most {@link #TEXT_BYTES}. */
    static String text(LongConsumer call) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(TEXT_BYTES + 1);
            call.accept(text.address());
            return text.getString(0);
        }
    }
}
