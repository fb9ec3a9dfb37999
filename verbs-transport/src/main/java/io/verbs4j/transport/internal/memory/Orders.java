package io.verbs4j.transport.internal.memory;

import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The line of those who wait for a pool's slots. The first keeps the others waiting for a moment, so that a large order gets the
 * memory that comes back. After that, smaller ones may pass it. The pool's lock guards the line.
 */
public final class Orders {
    /** An order keeps its right of way for so many ticks of a tenth of a second. */
    private static final int TICKS_OF_PRIORITY = 3;

    /** A place in the line. */
    public static final class Order {
        final int size;
        final Consumer<Slot> customer;
        private final long placedAt;
        private @Nullable Runnable onShortage;

        private Order(int size, Consumer<Slot> customer, Runnable onShortage, long placedAt) {
            this.onShortage = onShortage;
            this.size = size;
            this.customer = customer;
            this.placedAt = placedAt;
        }

        private void tellOfShortage() {
            if (onShortage != null) {
                onShortage.run();
                onShortage = null;
            }
        }
    }

    /** What a pool can do for an order now. */
    enum Outcome {
        SERVED,
        /** Memory is being registered, for it or for another. */
        WAITS,
        /** It does not fit until slots come back. */
        STARVES
    }

    interface Supplier {
        Outcome supply(Order order);
    }

    private final ArrayDeque<Order> line = new ArrayDeque<>();
    private long ticks;
    private boolean blocked;

    Order add(int size, Consumer<Slot> customer, Runnable onShortage) {
        line.add(new Order(size, customer, onShortage, ticks));
        return line.getLast();
    }

    boolean remove(Order order) {
        return line.remove(order);
    }

    boolean wants(int size) {
        return line.stream().anyMatch(order -> order.size == size);
    }

    void tick() {
        ticks++;
    }

    /** Returns whether an order has the right of way, so that nobody else may take a slot. */
    boolean isBlocked() {
        return blocked;
    }

    void serve(Supplier pool) {
        blocked = false;
        if (line.isEmpty()) {
            return;
        }
        int smallestStarving = Integer.MAX_VALUE;
        for (Iterator<Order> each = line.iterator(); each.hasNext() && !blocked; ) {
            Order order = each.next();
            Outcome outcome = order.size == smallestStarving ? Outcome.STARVES : pool.supply(order);
            if (outcome == Outcome.SERVED) {
                each.remove();
            } else if (outcome == Outcome.WAITS) {
                return;
            } else {
                order.tellOfShortage();
                blocked = order.size < smallestStarving && ticks - order.placedAt < TICKS_OF_PRIORITY;
                smallestStarving = Math.min(smallestStarving, order.size);
            }
        }
    }
}
