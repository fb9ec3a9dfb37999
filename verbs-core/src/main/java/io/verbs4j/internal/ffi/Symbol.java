package io.verbs4j.internal.ffi;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** An exported function of the control path. It is looked up on first use; an absent one fails with ENOSYS. */
public final class Symbol {
    public final NativeLibrary library;
    public final String name;
    public final int arity;
    public final ErrorConvention convention;
    private volatile @Nullable MemorySegment address;

    public Symbol(NativeLibrary library, String name, int arity, ErrorConvention convention) {
        this.library = library;
        this.name = name;
        this.arity = arity;
        this.convention = convention;
    }

    public NativeResult call(long... arguments) {
        if (arguments.length != arity) {
            throw new AssertionError(name + " takes " + arity + " arguments");
        }
        MemorySegment function = find();
        return function == null
                ? new NativeResult(name, 0, Errno.ENOSYS)
                : ControlCall.call(name, function, convention, arguments);
    }

    /** Returns the function's own int, or -1 if it is absent. */
    int callWithoutErrno(long first, long second, long third, long fourth) {
        MemorySegment function = find();
        return function == null ? -1 : EventCall.call(function, first, second, third, fourth);
    }

    private @Nullable MemorySegment find() {
        MemorySegment function = address;
        if (function == null) {
            function = library.load().find(name).orElse(null);
            address = function;
        }
        return function;
    }
}
