package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.memory.SlabPool;
import io.verbs4j.transport.internal.memory.Slot;
import org.jspecify.annotations.Nullable;

/**
 * Finds memory for one connection's long messages, in their order. The message that the handler gets next waits in line for its
 * share of the budget. Those behind it arrive early only while there is plenty, so a slow handler cannot take the budget from others.
 */
final class MessageMemory {
    /** So many windows of long messages may wait for the handler. That covers the three round trips that one takes. */
    private static final int WINDOWS_AHEAD = 8;

    private static final int MESSAGES_AHEAD = 64;
    private static final int MAX_WIDENING = 256;

    final Counts counts = new Counts();

    private final Agent agent;
    private final Inbox inbox;
    private final SlabPool pool;
    private final int window;
    private SlabPool.@Nullable Order order;
    private @Nullable Slot served;
    private int widening = 1;
    private boolean stopped;

    MessageMemory(Agent agent, Inbox inbox, int window) {
        this.agent = agent;
        this.inbox = inbox;
        this.window = window;
        pool = agent.host.messages;
    }

    /** Returns the memory for the next message, or null if that has to wait. */
    @Nullable
    Block take(int length, boolean isPulled) {
        if (served == null && order == null && admits(length, isPulled)) {
            served = pool.takeFree(length);
            if (served == null) {
                counts.memoryStalls += pool.isAmple() ? 0 : 1;
                order = pool.order(length, slot -> agent.execute(() -> onServed(slot)));
            }
        }
        Slot slot = served;
        served = null;
        return slot == null ? null : slot.toBlock(length);
    }

    private boolean admits(int length, boolean isPulled) {
        long bytes = inbox.arrivalBytes() + length;
        int count = inbox.arrivalCount();
        if (inbox.isPaused()) {
            return !isPulled && bytes <= window && pool.isAmple();
        }
        if (count == 0) {
            return true;
        }
        boolean near = bytes <= (long) WINDOWS_AHEAD * window * widening && count < MESSAGES_AHEAD * widening;
        return widening > 1
                ? (near || count <= widening) && bytes <= pool.limit()
                : (near || count == 1) && pool.isAmple() && bytes <= pool.limit() / 2;
    }

    private void onServed(Slot slot) {
        order = null;
        if (stopped) {
            slot.free();
        } else {
            served = slot;
        }
    }

    /** Lets twice as much wait for the handler. That frees two handlers which each wait until the other takes a message. */
    void widen() {
        setWidening(Math.min(2 * widening, MAX_WIDENING));
    }

    void narrow() {
        setWidening(1);
    }

    boolean isWidened() {
        return widening > 1;
    }

    private void setWidening(int factor) {
        widening = factor;
        inbox.chunks.setWindow(window * factor);
    }

    void stop() {
        stopped = true;
        if (order != null) {
            pool.cancel(order);
        }
        if (served != null) {
            served.free();
        }
    }
}
