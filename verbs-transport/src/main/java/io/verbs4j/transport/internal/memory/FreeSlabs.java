package io.verbs4j.transport.internal.memory;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A pool's slabs that have free slots, by the size of their slots. The pool's lock guards it. */
final class FreeSlabs {
    private record SizeClass(int slotSize, ArrayDeque<Slab> slabs) {}

    private final List<SizeClass> classes = new ArrayList<>();

    private ArrayDeque<Slab> withSlotsOf(int size) {
        for (int index = 0; index < classes.size(); index++) {
            if (classes.get(index).slotSize == size) {
                return classes.get(index).slabs;
            }
        }
        classes.add(new SizeClass(size, new ArrayDeque<>()));
        return classes.getLast().slabs;
    }

    void add(Slab slab) {
        withSlotsOf(slab.slotSize).push(slab);
    }

    /** It takes the slot that came back last, which is likeliest to be in the CPU's cache, and lets the other slabs empty. */
    @Nullable
    Slot take(int size) {
        ArrayDeque<Slab> slabs = withSlotsOf(size);
        Slab slab = slabs.peek();
        if (slab == null) {
            return null;
        }
        Slot slot = slab.free.pop();
        slab.used = true;
        if (slab.free.isEmpty()) {
            slabs.pop();
        }
        return slot;
    }

    void giveBack(Slot slot) {
        if (slot.slab.free.isEmpty()) {
            add(slot.slab);
        }
        slot.slab.free.push(slot);
    }

    /** Removes the empty slabs that the test chooses, and returns them. */
    List<Slab> removeEmpty(Predicate<Slab> chosen) {
        List<Slab> removed = new ArrayList<>(0);
        for (int index = 0; index < classes.size(); index++) {
            classes.get(index).slabs.removeIf(slab -> slab.isEmpty() && chosen.test(slab) && removed.add(slab));
        }
        return removed;
    }
}
