package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;

/**
 * A link that only serves its peer's reads and writes, in a protection domain of its own. A region's key works on every link of its
 * domain, so where no window can be bound, this is what keeps one peer out of what another was granted. Nothing is posted on it.
 */
public interface Door extends Link {
    /**
     * A second registration of a range, which only this door reaches.
     *
     * @param marker how the peer reaches the memory's {@linkplain Memory#marker() marker} through the door
     */
    record Alias(RemoteRegion remote, RemoteRegion marker, Runnable end) implements Nic.Key {
        @Override
        public void close() {
            end.run();
        }
    }

    /** Returns how the peer reaches the provider's scratch bytes through it. */
    RemoteRegion scratch();

    /** It takes a while, and any thread may call it until the close. The range lies within one piece. */
    Alias createAlias(Memory memory, long offset, long length, Access[] access);
}
