package io.verbs4j.transport.internal.memory;

import io.verbs4j.transport.internal.concurrent.SpinLock;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Provider;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory up to a limit, which is registered when it is needed and freed when it has been unused for a while. A slab does
 * not count against the limit while the user keeps one of its slots, since only the user can give that back. Thread-safe. Only
 * {@link #takeOrRegister} and {@link #takeToKeep} wait.
 */
public final class SlabPool {
    private static final int PAGE = 4096;
    private static final int SMALLEST_SLOT = 512;
    private static final int LARGEST_SHARED_SLAB = 1 << 20;
    private static final int SLABS_IN_LIMIT = 16;

    /** A slot in use pins its whole slab, so a slab of large slots has few. */
    private static final int SLOTS_PER_SLAB = 16;

    private static final int SMALLEST_SLAB = 64 << 10;
    private static final int TICKS_PER_TRIM = 10;

    private final Provider provider;
    private final Executor slowWork;
    private final long limit;
    private final int largestSlot;
    private final SpinLock lock = new SpinLock();
    private final Object registering = new Object();
    private final FreeSlabs free = new FreeSlabs();
    private final Orders orders = new Orders();
    private final Orders.Supplier supplier = this::supply;

    /** It includes the slabs that are being registered or closed. */
    private long registered;

    /** How much of that is in slabs of which the user keeps a slot. */
    private long exempt;

    private volatile long taken;
    private boolean growing;

    /** Whether the system has refused a registration, which is tried again at the next trim. */
    private boolean refused;

    private int ticks;

    /** No slot is larger than the longest length, rounded up to a page. The limit must hold one such slot. */
    public SlabPool(Provider provider, Executor slowWork, long limit, int longestLength) {
        this.provider = provider;
        this.slowWork = slowWork;
        this.limit = limit;
        largestSlot = Math.ceilDiv(longestLength, PAGE) * PAGE;
    }

    public long limit() {
        return limit;
    }

    public long registeredBytes() {
        lock.lock();
        long bytes = registered;
        lock.unlock();
        return bytes;
    }

    /** Returns whether less than half is in use, so that memory can go to those who could do without. */
    public boolean isAmple() {
        return taken < limit / 2;
    }

    /** There are four sizes to each doubling. */
    private int slotSize(int length) {
        int step = Math.max(SMALLEST_SLOT, Integer.highestOneBit(length) / 4);
        return Math.min(Math.ceilDiv(Math.max(1, length), step) * step, largestSlot);
    }

    private long slabBytes(int size) {
        long wanted = Math.clamp((long) SLOTS_PER_SLAB * size, SMALLEST_SLAB, LARGEST_SHARED_SLAB);
        return Math.max(1, Math.min(wanted, limit / SLABS_IN_LIMIT) / size) * size;
    }

    private boolean hasRoom(int size, long within) {
        return registered - exempt + slabBytes(size) <= within;
    }

    /** Returns a slot if one is free and nobody is owed it, and else null. */
    public @Nullable Slot takeFree(int length) {
        lock.lock();
        try {
            return orders.isBlocked() ? null : take(slotSize(length));
        } finally {
            lock.unlock();
        }
    }

    /** Returns a slot that the caller could do without, or null. In that case more may be registered, for a later call. */
    public @Nullable Slot takeSpare(int length) {
        return takeWithin(limit / 2, length);
    }

    /** Does what {@link #takeSpare} does, but gives up sooner. A longer queue is of no use if nothing is left for receives. */
    @Nullable
    Slot takeForQueue(int length) {
        return takeWithin(limit / 3, length);
    }

    private @Nullable Slot takeWithin(long share, int length) {
        int size = slotSize(length);
        lock.lock();
        try {
            Slot slot = taken < share ? take(size) : null;
            if (slot == null && !growing && !refused && taken < share && hasRoom(size, share)) {
                grow(size);
            }
            return slot;
        } finally {
            lock.unlock();
        }
    }

    /** Gets in line for a slot. The customer gets it later, or now. The action runs once if the order
     * does not fit within the limit. Both run under this pool's lock. */
    public Orders.Order order(int length, Consumer<Slot> customer, Runnable onShortage) {
        return lock.get(() -> {
            Orders.Order order = orders.add(slotSize(length), customer, onShortage);
            orders.serve(supplier);
            return order;
        });
    }

    /** Takes the order out of the line. Returns false if it has been served. */
    public boolean cancel(Orders.Order order) {
        return lock.get(() -> {
            boolean waited = orders.remove(order);
            orders.serve(supplier);
            return waited;
        });
    }

    /** Takes a slot, and registers memory on this thread if need be. It returns null at the limit, and throws if that fails. */
    public @Nullable Slot takeOrRegister(int length) {
        int size = slotSize(length);
        Slot slot = lock.get(() -> take(size));
        if (slot != null) {
            return slot;
        }
        // Otherwise each thread of a burst would register a slab, and one size would use the limit up.
        synchronized (registering) {
            slot = lock.get(() -> take(size));
            return slot != null || !makeRoom(size) ? slot : takeFromNewSlab(size, this::take);
        }
    }

    private boolean makeRoom(int size) {
        if (reserve(size)) {
            return true;
        }
        close(lock.get(() -> free.removeEmpty(_ -> true)));
        return reserve(size);
    }

    private boolean reserve(int size) {
        return lock.get(() -> {
            boolean fits = hasRoom(size, limit);
            registered += fits ? slabBytes(size) : 0;
            return fits;
        });
    }

    /** Takes a slot for the user to keep, whatever the limit. It registers memory on this thread if need be, and throws if that fails. */
    public Slot takeToKeep(int length) {
        int size = slotSize(length);
        IntFunction<@Nullable Slot> taker = wanted -> {
            Slot slot = take(wanted);
            if (slot != null) {
                markKept(slot);
            }
            return slot;
        };
        Slot slot = lock.get(() -> taker.apply(size));
        if (slot == null) {
            lock.run(() -> registered += slabBytes(size));
            slot = takeFromNewSlab(size, taker);
        }
        return Objects.requireNonNull(slot);
    }

    private @Nullable Slot takeFromNewSlab(int size, IntFunction<@Nullable Slot> taker) {
        Slab slab = register(size);
        return lock.get(() -> {
            free.add(slab);
            Slot slot = taker.apply(size);
            orders.serve(supplier);
            return slot;
        });
    }

    void keep(Slot slot) {
        lock.run(() -> {
            if (!slot.kept) {
                markKept(slot);
                orders.serve(supplier);
            }
        });
    }

    private void markKept(Slot slot) {
        slot.kept = true;
        countTaken(-slot.size);
        exempt += slot.slab.keptSlots++ == 0 ? slot.slab.bytes : 0;
    }

    void giveBack(Slot slot) {
        lock.lock();
        try {
            free.giveBack(slot);
            if (slot.kept) {
                exempt -= --slot.slab.keptSlots == 0 ? slot.slab.bytes : 0;
                slot.kept = false;
            } else {
                countTaken(-slot.size);
            }
            orders.serve(supplier);
        } finally {
            lock.unlock();
        }
    }

    /** Call it ten times a second. Once a second it frees the slabs that were not used, and tries a refused registration again. */
    public void tick() {
        lock.lock();
        try {
            orders.tick();
            if (++ticks % TICKS_PER_TRIM == 0 && (registered > 0 || refused)) {
                closeLater(free.removeEmpty(Slab::hasRested));
                refused = false;
            }
            orders.serve(supplier);
        } finally {
            lock.unlock();
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
    private void countTaken(long change) {
        taken += change;
    }

    private @Nullable Slot take(int size) {
        Slot slot = free.take(size);
        countTaken(slot == null ? 0 : size);
        return slot;
    }

    private Orders.Outcome supply(Orders.Order order) {
        Slot slot = take(order.size);
        if (slot != null) {
            order.customer.accept(slot);
            return Orders.Outcome.SERVED;
        }
        if (!growing && (refused || !hasRoom(order.size, limit))) {
            closeLater(free.removeEmpty(slab -> !orders.wants(slab.slotSize)));
            return Orders.Outcome.STARVES;
        }
        if (!growing) {
            grow(order.size);
        }
        return Orders.Outcome.WAITS;
    }

    private void grow(int size) {
        growing = true;
        registered += slabBytes(size);
        slowWork.execute(() -> {
            Slab slab = tryToRegister(size);
            lock.run(() -> {
                growing = false;
                refused = slab == null;
                if (slab != null) {
                    free.add(slab);
                }
                orders.serve(supplier);
            });
        });
    }

    /** A refusal is a shortage like any other: the user's own memory may have used the locked-memory limit up. */
    private @Nullable Slab tryToRegister(int size) {
        try {
            return register(size);
        } catch (RuntimeException | OutOfMemoryError refusal) {
            return null;
        }
    }

    /** Registers a slab that has been counted. */
    private Slab register(int size) {
        Memory memory = null;
        try {
            memory = provider.allocate(slabBytes(size));
            return new Slab(this, memory, size, slabBytes(size));
        } catch (RuntimeException | OutOfMemoryError refusal) {
            if (memory != null) {
                memory.close();
            }
            lock.run(() -> registered -= slabBytes(size));
            throw refusal;
        }
    }

    private void closeLater(List<Slab> slabs) {
        if (!slabs.isEmpty()) {
            slowWork.execute(() -> close(slabs));
        }
    }

    private void close(List<Slab> slabs) {
        for (Slab slab : slabs) {
            slab.memory.close();
            lock.run(() -> {
                registered -= slab.bytes;
                refused = false;
                orders.serve(supplier);
            });
        }
    }
}
