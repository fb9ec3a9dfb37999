package io.verbs4j.internal;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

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

    /** Nearly every process has one provider, and a constant function spares each call the checks on its segment. */
    private static final class Usual {
        static final MemorySegment FUNCTION = Objects.requireNonNull(NOMINEE.get());
    }

    private static final AtomicReference<@Nullable MemorySegment> NOMINEE = new AtomicReference<>();

    private DataCall() {}

    /** Returns whether {@link #callUsual} calls this function. The first one offered is taken. */
    public static boolean offerAsUsual(MemorySegment function) {
        NOMINEE.compareAndSet(null, function);
        return Usual.FUNCTION.address() == function.address();
    }

    /** A critical call. */
    public static int callUsual(long first, long second, long third) {
        return call(true, Usual.FUNCTION, first, second, third);
    }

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
