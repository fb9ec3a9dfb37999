package io.verbs4j.internal.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The downcall for the {@code ibv_wr_*} functions: up to four integers or pointers in, nothing allocated. */
public final class BuilderCall {
    private static final FunctionDescriptor SHAPE =
            FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);

    // Holders, so that a process links only the kind that it uses.
    private static final class Critical {
        static final MethodHandle HANDLE = Linker.nativeLinker().downcallHandle(SHAPE, Linker.Option.critical(false));
    }

    private static final class Plain {
        static final MethodHandle HANDLE = Linker.nativeLinker().downcallHandle(SHAPE);
    }

    private BuilderCall() {}

    /** Pass 0 for the arguments that the function does not take. The result means nothing if it returns none. */
    public static int call(boolean critical, MemorySegment function, long first, long second, long third, long fourth) {
        try {
            if (critical) {
                return (int) Critical.HANDLE.invokeExact(function, first, second, third, fourth);
            }
            return (int) Plain.HANDLE.invokeExact(function, first, second, third, fourth);
        } catch (Throwable failure) {
            throw ControlCall.unchecked(failure);
        }
    }
}
