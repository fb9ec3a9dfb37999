package io.verbs4j.internal.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * The downcall for asking for events and taking them: up to four integers or pointers in, an int out, nothing
 * allocated. It may block. It captures no errno, because the JDK allocates for that unless C2 has compiled the caller.
 * The shape is linked at the first call.
 */
public final class EventCall {
    private static final MethodHandle HANDLE = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private EventCall() {}

    /** A function that takes fewer arguments ignores the rest. */
    public static int call(MemorySegment function, long first, long second, long third, long fourth) {
        try {
            return (int) HANDLE.invokeExact(function, first, second, third, fourth);
        } catch (Throwable failure) {
            throw ControlCall.unchecked(failure);
        }
    }
}
