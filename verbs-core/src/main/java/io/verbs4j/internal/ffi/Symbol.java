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
        MemorySegment function = address;
        if (function == null) {
            function = library.load().find(name).orElse(null);
            if (function == null) {
                return new NativeResult(name, 0, Errno.ENOSYS);
            }
            address = function;
        }
        return ControlCall.call(name, function, convention, arguments);
    }
}
