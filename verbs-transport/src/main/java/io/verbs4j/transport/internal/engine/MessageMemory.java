package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.memory.Block;
import io.verbs4j.transport.internal.memory.ChunkQueue;
import io.verbs4j.transport.internal.memory.Orders;
import io.verbs4j.transport.internal.memory.Overflow;
import io.verbs4j.transport.internal.memory.SlabPool;
import io.verbs4j.transport.internal.memory.Slot;
import io.verbs4j.transport.internal.wire.Credits;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds memory for one connection's long messages, in their order. The message that the handler gets next waits in line for its
 * share of the budget. Those behind it arrive early only while there is plenty, so a slow handler cannot take the budget from others.
 * In a {@link Stalemate} more arrive early, and go to the overflow if the budget is short.
 */
final class MessageMemory {
    /** So many windows of long messages may wait for the handler. That covers the three round trips that one takes. */
    private static final int WINDOWS_AHEAD = 8;

    private static final int MESSAGES_AHEAD = 64;
    private static final int MAX_WIDENING = 1024;

    final Counts counts = new Counts();

    private final Agent agent;
    private final Inbox inbox;
    private final SlabPool pool;
    private final int window;
    private Orders.@Nullable Order order;
    private @Nullable Block ready;
    private int widening = 1;
    private boolean allocating;
    private boolean wasPassedOver;
    private long overflowFullAt = -1;
    private boolean stopped;

    MessageMemory(Agent agent, Inbox inbox, int window) {
        this.agent = agent;
        this.inbox = inbox;
        this.window = window;
        pool = agent.host.messages;
    }

    /** Returns the memory for the next message and keeps it until {@link #take}, or returns null if the message has to wait. */
    @Nullable
    Block find(int length, boolean isPulled) {
        if (ready == null && order == null && !allocating && admits(length, isPulled)) {
            if (isWidened() && (wasPassedOver || !pool.isAmple()) && overflowFullAt != agent.clock.time()) {
                overflow(length);
            } else if (inbox.arrivalCount() == 0 || pool.isAmple()) {
                order(length);
            }
        }
        return ready;
    }

    void take() {
        ready = null;
        wasPassedOver = false;
    }

    /** Returns where a NIC can put the bytes that are meant for this block, or null if there is no such place now. */
    @Nullable
    Block landingFor(Block block) {
        if (!Overflow.holds(block)) {
            return block;
        }
        int size = Math.max(ChunkQueue.SHORT_RECORD_BYTES, window / Credits.RECEIVES);
        Slot slot = agent.host.buffers.takeSpare(size);
        return slot == null ? null : slot.toBlock(size);
    }

    private boolean admits(int length, boolean isPulled) {
        long bytes = inbox.arrivalBytes() + length;
        int count = inbox.arrivalCount();
        if (inbox.isPaused()) {
            return !isPulled && bytes <= window && pool.isAmple();
        }
        boolean near = bytes <= (long) WINDOWS_AHEAD * window * widening && count < MESSAGES_AHEAD * widening;
        return count == 0 || ((near || count <= widening) && (isWidened() || bytes <= pool.limit() / 2));
    }

    private void order(int length) {
        Slot slot = pool.takeFree(length);
        if (slot != null) {
            ready = slot.toBlock(length);
            return;
        }
        order = pool.order(
                length,
                served -> agent.execute(() -> {
                    order = null;
                    setReady(served.toBlock(length));
                }),
                () -> agent.execute(() -> counts.memoryStalls++));
    }

    private void overflow(int length) {
        allocating = true;
        agent.offload(
                () -> Optional.ofNullable(agent.host.overflow.allocate(length)),
                block -> {
                    allocating = false;
                    block.ifPresentOrElse(this::setReady, () -> overflowFullAt = agent.clock.time());
                },
                agent::fail);
    }

    private void setReady(Block block) {
        if (stopped) {
            block.release();
        } else {
            ready = block;
        }
    }

    /** Lets twice as much wait for the handler, and stops waiting for the budget. */
    void widen() {
        setWidening(Math.min(2 * widening, MAX_WIDENING));
        if (order != null && pool.cancel(order)) {
            order = null;
            wasPassedOver = true;
        }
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
        if (ready != null) {
            ready.release();
        }
    }
}
