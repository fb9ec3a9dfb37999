package io.verbs4j.testing;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.util.Objects;

/** Changes the environment that native libraries read in this process. Child processes do not inherit the change. */
public final class NativeEnvironment {
    static {
        // Java copies the environment once, for all its children. That must happen before a test changes it.
        Objects.requireNonNull(System.getenv());
    }

    private NativeEnvironment() {}

    public static void set(String name, String value) {
        try (Arena arena = Arena.ofConfined()) {
            call(
                    "setenv",
                    FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_INT),
                    arena.allocateFrom(name),
                    arena.allocateFrom(value),
                    1);
        }
    }

    public static void unset(String name) {
        try (Arena arena = Arena.ofConfined()) {
            call("unsetenv", FunctionDescriptor.ofVoid(ADDRESS), arena.allocateFrom(name));
        }
    }

    private static void call(String function, FunctionDescriptor shape, Object... arguments) {
        Linker linker = Linker.nativeLinker();
        try {
            linker.downcallHandle(linker.defaultLookup().find(function).orElseThrow(), shape)
                    .invokeWithArguments(arguments);
        } catch (Throwable failure) {
            throw new IllegalStateException(function, failure);
        }
    }
}
