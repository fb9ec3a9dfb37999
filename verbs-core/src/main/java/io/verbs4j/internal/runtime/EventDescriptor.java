package io.verbs4j.internal.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import java.lang.foreign.Arena;
import java.util.function.Function;

/** An eventfd: a descriptor that is readable from when it is raised until it is lowered. */
public record EventDescriptor(int number) {
    private static final int NONBLOCK_AND_CLOEXEC = 0x80800;

    public static EventDescriptor open(Function<NativeResult, RuntimeException> failure) {
        NativeResult created = NativeFunction.EVENTFD.call(0, NONBLOCK_AND_CLOEXEC);
        if (created.failed()) {
            throw failure.apply(created);
        }
        return new EventDescriptor((int) created.value());
    }

    public void raise() {
        NativeFunction.EVENTFD_WRITE.call(number, 1);
    }

    /** The first use links a shape of downcall, which {@link #raise} spares a program that raises only once. */
    public void raiseWithoutAllocating() {
        NativeFunction.EVENTFD_WRITE.callWithoutErrno(number, 1, 0, 0);
    }

    public void lower() {
        try (Arena arena = Arena.ofConfined()) {
            NativeFunction.EVENTFD_READ.call(number, arena.allocate(JAVA_LONG).address());
        }
    }

    public void close() {
        NativeFunction.CLOSE.call(number);
    }
}
