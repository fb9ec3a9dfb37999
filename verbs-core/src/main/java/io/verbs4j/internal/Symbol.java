package io.verbs4j.internal;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** An exported function of the control path. It is looked up on first use; an absent one fails with ENOSYS. */
public final class Symbol {
    public final NativeLibrary library;
    public final String name;
    public final int arity;
    public final Returns returns;
    private volatile @Nullable MemorySegment address;

    public Symbol(NativeLibrary library, String name, int arity, Returns returns) {
        this.library = library;
        this.name = name;
        this.arity = arity;
        this.returns = returns;
    }

    public Outcome call(long... arguments) {
        if (arguments.length != arity) {
            throw new AssertionError(name + " takes " + arity + " arguments");
        }
        MemorySegment function = address;
        if (function == null) {
            function = library.load().find(name).orElse(null);
            if (function == null) {
                return new Outcome(name, 0, Errno.ENOSYS);
            }
            address = function;
        }
        return ControlCall.call(name, function, returns, arguments);
    }
}
