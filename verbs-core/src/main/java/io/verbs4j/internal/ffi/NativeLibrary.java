package io.verbs4j.internal.ffi;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A shared library that we call, loaded on first use and never unloaded. */
public final class NativeLibrary {
    public static final NativeLibrary C = new NativeLibrary();
    public static final NativeLibrary VERBS = new NativeLibrary("libibverbs.so.1");

    public static final NativeLibrary MLX5 = new NativeLibrary("libmlx5.so.1");
    public static final NativeLibrary EFA = new NativeLibrary("libefa.so.1");

    private final List<String> files;
    private volatile @Nullable SymbolLookup lookup;

    /** The names are those of its versions, in the order in which they are tried. */
    public NativeLibrary(String... files) {
        this.files = List.of(files);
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
            loaded = files.isEmpty() ? Linker.nativeLinker().defaultLookup() : open(0);
            lookup = loaded;
        }
        return loaded;
    }

    private SymbolLookup open(int index) {
        try {
            return SymbolLookup.libraryLookup(files.get(index), Arena.global());
        } catch (IllegalArgumentException missing) {
            if (index + 1 == files.size()) {
                throw missing;
            }
            return open(index + 1);
        }
    }
}
