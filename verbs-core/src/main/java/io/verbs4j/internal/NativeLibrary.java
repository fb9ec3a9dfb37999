package io.verbs4j.internal;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The shared libraries that we call, each loaded on first use and never unloaded. */
@SuppressWarnings("ImmutableEnumChecker") // the lookup is a cache
public enum NativeLibrary {
    C,
    VERBS;

    private volatile @Nullable SymbolLookup lookup;

    /**
     * Loads the library.
     *
     * @throws IllegalArgumentException if it is not installed
     * @throws IllegalCallerException if the JVM denies us native access
     */
    public SymbolLookup load() {
        SymbolLookup loaded = lookup;
        if (loaded == null) {
            loaded = this == C
                    ? Linker.nativeLinker().defaultLookup()
                    : SymbolLookup.libraryLookup("libibverbs.so.1", Arena.global());
            lookup = loaded;
        }
        return loaded;
    }

    Optional<MemorySegment> find(String symbol) {
        return load().find(symbol);
    }
}
