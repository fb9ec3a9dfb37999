package io.verbs4j.internal;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The downcall for posting and polling: three integers or pointers in, an int out, nothing allocated. */
public final class DataCall {
    private static final FunctionDescriptor SHAPE = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG);

    // Holders, so that a process links only the kind that it uses.
    private static final class Critical {
        static final MethodHandle HANDLE = Linker.nativeLinker().downcallHandle(SHAPE, Linker.Option.critical(false));
    }

    private static final class Plain {
        static final MethodHandle HANDLE = Linker.nativeLinker().downcallHandle(SHAPE);
    }

    private DataCall() {}

    /** A critical call skips the JVM's thread transitions, and so holds up safepoints until it returns. */
    public static int call(boolean critical, MemorySegment function, long first, long second, long third) {
        try {
            if (critical) {
                return (int) Critical.HANDLE.invokeExact(function, first, second, third);
            }
            return (int) Plain.HANDLE.invokeExact(function, first, second, third);
        } catch (Throwable failure) {
            throw ControlCall.unchecked(failure);
        }
    }
}
