package io.verbs4j.internal.ffi;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import org.jspecify.annotations.Nullable;

/** A shared library that we call, loaded on first use and never unloaded. */
public final class NativeLibrary {
    public static final NativeLibrary C = new NativeLibrary("");
    public static final NativeLibrary VERBS = new NativeLibrary("libibverbs.so.1");

    public static final NativeLibrary MLX5 = new NativeLibrary("libmlx5.so.1");
    public static final NativeLibrary EFA = new NativeLibrary("libefa.so.1");

    private final String file;
    private volatile @Nullable SymbolLookup lookup;

    public NativeLibrary(String file) {
        this.file = file;
    }

    /**
     * Loads the library.
     *
     * @throws IllegalArgumentException if it is not installed
     * @throws IllegalCallerException if the JVM denies us native access
     */
    public SymbolLookup load() {
        SymbolLookup loaded = lookup;
        if (loaded == null) {
            loaded = file.isEmpty()
                    ? Linker.nativeLinker().defaultLookup()
                    : SymbolLookup.libraryLookup(file, Arena.global());
            lookup = loaded;
        }
        return loaded;
    }
}
