package io.verbs4j.internal.ffi;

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

    private static final class Wide {
        static final MethodHandle HANDLE = Linker.nativeLinker()
                .downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_LONG), Linker.Option.critical(false));
    }

    // Nearly every process has one provider, and a constant function spares each call the checks on its segment.
    private static final class UsualPost {
        static final MemorySegment FUNCTION = Objects.requireNonNull(FIRST_POST.get());
    }

    private static final class UsualPoll {
        static final MemorySegment FUNCTION = Objects.requireNonNull(FIRST_POLL.get());
    }

    private static final AtomicReference<@Nullable MemorySegment> FIRST_POST = new AtomicReference<>();
    private static final AtomicReference<@Nullable MemorySegment> FIRST_POLL = new AtomicReference<>();

    private DataCall() {}

    /** Returns whether {@link #post} calls this function. The first one offered is taken. */
    public static boolean offerPost(MemorySegment function) {
        FIRST_POST.compareAndSet(null, function);
        return UsualPost.FUNCTION.address() == function.address();
    }

    /** Returns whether {@link #poll} calls this function. The first one offered is taken. */
    public static boolean offerPoll(MemorySegment function) {
        FIRST_POLL.compareAndSet(null, function);
        return UsualPoll.FUNCTION.address() == function.address();
    }

    /** Makes a critical call of {@code ibv_post_send}. */
    public static int post(long queuePair, long firstRequest, long rejectedPointer) {
        return call(true, UsualPost.FUNCTION, queuePair, firstRequest, rejectedPointer);
    }

    /** Makes a critical call of {@code ibv_poll_cq}. */
    public static int poll(long queue, long limit, long completions) {
        return call(true, UsualPoll.FUNCTION, queue, limit, completions);
    }

    /** Calls a function that only reads one field of an extended queue's current completion. */
    public static long read(MemorySegment function, long queue) {
        try {
            return (long) Wide.HANDLE.invokeExact(function, queue);
        } catch (Throwable failure) {
            throw ControlCall.unchecked(failure);
        }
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
