package io.verbs4j.transport.internal.memory;

import io.verbs4j.transport.internal.concurrent.SpinLock;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Provider;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory up to a limit, which is registered when it is needed and freed when it has been unused for a while.
 * Thread-safe. Only {@link #takeOrRegister} waits.
 */
public final class SlabPool {
    private static final int PAGE = 4096;
    private static final int SMALLEST_SLOT = 512;
    private static final int LARGEST_SHARED_SLAB = 1 << 20;
    private static final int SLABS_IN_LIMIT = 16;

    /** A place in the line of those who wait for a slot. */
    public static final class Order {
        private final int size;
        private final Consumer<Slot> customer;

        private Order(int size, Consumer<Slot> customer) {
            this.size = size;
            this.customer = customer;
        }
    }

    private final Provider provider;
    private final Executor slowWork;
    private final long limit;
    private final int largestSlot;
    private final SpinLock lock = new SpinLock();
    private final FreeSlabs free = new FreeSlabs();
    private final ArrayDeque<Order> orders = new ArrayDeque<>();

    /** It includes the slabs that are being registered or closed. */
    private volatile long registered;

    private volatile long taken;
    private boolean growing;

    /** Whether the first order waits for slots to come back, so that nobody may pass it. */
    private boolean starved;

    /** Whether the system has refused a registration, which is tried again at the next trim. */
    private boolean refused;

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
        return registered;
    }

    /** Returns whether less than half is in use, so that memory can go to those who could do without. */
    public boolean isAmple() {
        return taken < limit / 2;
    }

    /** Returns the size of the slot for a length. There are four sizes to each doubling. */
    public int slotSize(int length) {
        int step = Math.max(SMALLEST_SLOT, Integer.highestOneBit(length) / 4);
        return Math.min(Math.ceilDiv(Math.max(1, length), step) * step, largestSlot);
    }

    /** Returns a slot if one is free and nobody is owed it, and else null. */
    public @Nullable Slot takeFree(int length) {
        lock.lock();
        try {
            return starved ? null : take(slotSize(length));
        } finally {
            lock.unlock();
        }
    }

    /** Returns a slot that the caller could do without, or null. In that case more may be registered, for a later call. */
    public @Nullable Slot takeSpare(int length) {
        int size = slotSize(length);
        lock.lock();
        try {
            Slot slot = isAmple() ? take(size) : null;
            if (slot == null && !growing && !refused && registered + slabBytes(size) <= limit / 2) {
                grow(size);
            }
            return slot;
        } finally {
            lock.unlock();
        }
    }

    /** Gets in line for a slot. The customer gets it later, or now, under this pool's lock. */
    public Order order(int length, Consumer<Slot> customer) {
        Order order = new Order(slotSize(length), customer);
        lock.run(() -> {
            orders.add(order);
            serve();
        });
        return order;
    }

    /** Takes the order out of the line, unless it has been served. */
    public void cancel(Order order) {
        lock.run(() -> {
            orders.remove(order);
            serve();
        });
    }

    /** Takes a slot, and registers memory on this thread if need be. It returns null at the limit, and throws if that fails. */
    public @Nullable Slot takeOrRegister(int length) {
        int size = slotSize(length);
        Slot slot = takeEvenIfOwed(size);
        if (slot != null) {
            return slot;
        }
        if (!reserve(size)) {
            close(removeEmptySlabs());
            if (!reserve(size)) {
                return null;
            }
        }
        Slab slab = register(size);
        lock.lock();
        try {
            free.add(slab);
            slot = take(size);
            serve();
            return slot;
        } finally {
            lock.unlock();
        }
    }

    private @Nullable Slot takeEvenIfOwed(int size) {
        lock.lock();
        try {
            return take(size);
        } finally {
            lock.unlock();
        }
    }

    private List<Slab> removeEmptySlabs() {
        lock.lock();
        try {
            return free.removeEmpty(_ -> true);
        } finally {
            lock.unlock();
        }
    }

    private boolean reserve(int size) {
        lock.lock();
        try {
            boolean fits = registered + slabBytes(size) <= limit;
            count(fits ? slabBytes(size) : 0, 0);
            return fits;
        } finally {
            lock.unlock();
        }
    }

    /** Frees the slabs that were not used since the last call, and tries a refused registration again. */
    public void trim() {
        lock.run(() -> {
            closeLater(free.removeEmpty(slab -> {
                boolean idle = !slab.used;
                slab.used = false;
                return idle;
            }));
            refused = false;
            serve();
        });
    }

    void giveBack(Slot slot) {
        lock.lock();
        try {
            free.giveBack(slot);
            count(0, -slot.size);
            serve();
        } finally {
            lock.unlock();
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
    private void count(long moreRegistered, long moreTaken) {
        registered += moreRegistered;
        taken += moreTaken;
    }

    private @Nullable Slot take(int size) {
        Slot slot = free.take(size);
        count(0, slot == null ? 0 : size);
        return slot;
    }

    private void serve() {
        for (Order first = orders.peek(); first != null; first = orders.peek()) {
            Slot slot = take(first.size);
            if (slot == null) {
                provideFor(first.size);
                return;
            }
            orders.remove().customer.accept(slot);
        }
        starved = false;
    }

    private void provideFor(int size) {
        starved = !growing && (refused || registered + slabBytes(size) > limit);
        if (starved) {
            closeLater(free.removeEmpty(_ -> true));
        } else if (!growing) {
            grow(size);
        }
    }

    private long slabBytes(int size) {
        return Math.max(1, Math.min(LARGEST_SHARED_SLAB, limit / SLABS_IN_LIMIT) / size) * size;
    }

    private void grow(int size) {
        growing = true;
        count(slabBytes(size), 0);
        slowWork.execute(() -> {
            Slab slab = tryToRegister(size);
            lock.run(() -> {
                growing = false;
                refused = slab == null;
                if (slab != null) {
                    free.add(slab);
                }
                serve();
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
            lock.run(() -> count(-slabBytes(size), 0));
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
                count(-slab.bytes, 0);
                refused = false;
                serve();
            });
        }
    }
}
