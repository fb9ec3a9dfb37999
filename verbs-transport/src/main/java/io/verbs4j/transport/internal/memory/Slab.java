package io.verbs4j.transport.internal.memory;

import io.verbs4j.transport.internal.nic.Memory;
import java.util.ArrayDeque;

/** One registration, cut into equal slots. Its pool's lock guards it. */
final class Slab {
    final SlabPool pool;
    final Memory memory;
    final int slotSize;
    final long bytes;
    final ArrayDeque<Slot> free = new ArrayDeque<>();

    /** Whether any slot has been taken since the pool was last trimmed. */
    boolean used = true;

    int keptSlots;

    Slab(SlabPool pool, Memory memory, int slotSize, long bytes) {
        this.pool = pool;
        this.memory = memory;
        this.slotSize = slotSize;
        this.bytes = bytes;
        for (long offset = 0; offset < bytes; offset += slotSize) {
            free.add(new Slot(this, offset));
        }
    }

    /** Returns whether no slot has been taken since the last call. */
    boolean hasRested() {
        boolean rested = !used;
        used = false;
        return rested;
    }

    boolean isEmpty() {
        return (long) free.size() * slotSize == bytes;
    }
}
