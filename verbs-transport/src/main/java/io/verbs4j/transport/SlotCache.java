package io.verbs4j.transport;

import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Provider;
import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.Stream;

/** The transport's own registered memory, for rings and for large messages that arrive. Sizes are powers of two. */
final class SlotCache {
    private static final int SMALLEST_SHIFT = 12;
    private static final int SLAB_SHIFT = 20;

    /** A piece of memory, which still has what its last user left. */
    record Slot(Memory memory, long offset, int shift) {}

    private final Provider provider;
    private final List<ArrayDeque<Slot>> free =
            Stream.generate(ArrayDeque<Slot>::new).limit(Integer.SIZE).toList();

    SlotCache(Provider provider) {
        this.provider = provider;
    }

    Slot take(int length) {
        int shift = Math.max(SMALLEST_SHIFT, Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(1, length) - 1));
        synchronized (this) {
            Slot cached = free.get(shift).poll();
            if (cached != null) {
                return cached;
            }
        }
        long slab = 1L << Math.max(shift, SLAB_SHIFT);
        Memory memory = provider.allocate(slab);
        for (long offset = 1L << shift; offset < slab; offset += 1L << shift) {
            giveBack(new Slot(memory, offset, shift));
        }
        return new Slot(memory, 0, shift);
    }

    synchronized void giveBack(Slot slot) {
        free.get(slot.shift).push(slot);
    }

    /** Frees the unused slots that have a registration to themselves. */
    synchronized void trim() {
        for (ArrayDeque<Slot> slots : free.subList(SLAB_SHIFT, free.size())) {
            slots.forEach(slot -> Thread.startVirtualThread(slot.memory::close));
            slots.clear();
        }
    }
}
