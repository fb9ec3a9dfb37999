package io.verbs4j.internal.runtime;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A map from native handles or descriptors, whose lookups box no key and so allocate nothing. Thread-safe. */
public final class HandleMap<V> {
    /** The handles in rising order, each at the index of its value. */
    private long[] handles = new long[8];

    private final List<V> values = new ArrayList<>();

    public synchronized @Nullable V get(long handle) {
        int index = indexOf(handle);
        return index < 0 ? null : values.get(index);
    }

    public synchronized void put(long handle, V value) {
        int index = indexOf(handle);
        if (index >= 0) {
            values.set(index, value);
            return;
        }
        if (values.size() == handles.length) {
            handles = Arrays.copyOf(handles, 2 * handles.length);
        }
        int place = -index - 1;
        System.arraycopy(handles, place, handles, place + 1, values.size() - place);
        handles[place] = handle;
        values.add(place, value);
    }

    public synchronized void remove(long handle) {
        int index = indexOf(handle);
        if (index >= 0) {
            values.remove(index);
            System.arraycopy(handles, index + 1, handles, index, values.size() - index);
        }
    }

    /** Returns a copy. */
    public synchronized List<V> values() {
        return List.copyOf(values);
    }

    private int indexOf(long handle) {
        return Arrays.binarySearch(handles, 0, values.size(), handle);
    }
}
