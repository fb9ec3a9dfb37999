package io.verbs4j.internal.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbs4j.internal.telemetry.FlightEvents;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * The one downcall behind every control-path function. Each takes up to seven integers or pointers, which travel in
 * the same registers whatever their width, so one linked shape serves all; each further shape would add about 13 ms
 * to start-up. A test holds every function to this rule against the header's own signatures.
 */
public final class ControlCall {
    static final int MAX_ARGUMENTS = 7;

    private static final StructLayout CALL_STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO_OFFSET = CALL_STATE.byteOffset(PathElement.groupElement("errno"));
    private static final MethodHandle HANDLE = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(
                            JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"));

    private ControlCall() {}

    public static NativeResult call(
            String name, MemorySegment function, ErrorConvention convention, long... arguments) {
        long[] a = Arrays.copyOf(arguments, MAX_ARGUMENTS);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(CALL_STATE);
            Runnable endEvent = FlightEvents.beginCall(name);
            long value;
            try {
                value = (long) HANDLE.invokeExact(function, state, a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
            } catch (Throwable failure) {
                throw unchecked(failure);
            }
            endEvent.run();
            int errno = state.get(JAVA_INT, ERRNO_OFFSET);
            // Some providers fail without setting errno.
            int cause = errno == 0 ? Errno.EINVAL : errno;
            int error = switch (convention) {
                case POINTER -> value == 0 ? cause : 0;
                case STATUS -> (int) value == -1 ? cause : Math.abs((int) value);
                case NUMBER -> (int) value == -1 ? cause : 0;
                case MAPPING -> value == -1 ? cause : 0;
                case NOTHING -> 0;
            };
            return new NativeResult(name, value, error);
        }
    }

    static RuntimeException unchecked(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        return failure instanceof RuntimeException runtime ? runtime : new IllegalStateException(failure);
    }
}
