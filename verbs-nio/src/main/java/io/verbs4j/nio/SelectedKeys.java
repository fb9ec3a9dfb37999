package io.verbs4j.nio;

import java.nio.channels.SelectionKey;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A selector's selected keys. A program may remove some, but add none. */
final class SelectedKeys extends AbstractSet<SelectionKey> {
    /** Clearing or walking it takes time only for the keys that it has. */
    final Set<SelectionKey> keys = new LinkedHashSet<>();

    @Override
    public Iterator<SelectionKey> iterator() {
        return keys.iterator();
    }

    @Override
    public int size() {
        return keys.size();
    }

    @Override
    public boolean contains(@Nullable Object key) {
        return keys.contains(key);
    }

    @Override
    public boolean remove(@Nullable Object key) {
        return keys.remove(key);
    }

    @Override
    public void clear() {
        keys.clear();
    }
}
