package io.verbs4j.transport;

import io.verbs4j.transport.internal.driver.Waits;
import io.verbs4j.transport.internal.engine.Host;
import io.verbs4j.transport.internal.memory.SlabPool;
import io.verbs4j.transport.internal.memory.Slot;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Finds memory for a short message that a handler keeps, on that handler's thread. */
final class KeptMemory {
    private static final int TIMEOUTS_TO_WAIT = 3;
    private static final long NANOS_PER_TRY = TimeUnit.MILLISECONDS.toNanos(100);

    private KeptMemory() {}

    /**
     * The pool for messages may be full of those that wait for this very handler. So while the handler stands in line there, it
     * also asks for what the endpoints can spare.
     */
    static Slot take(Member member, int size) {
        Host host = member.transport.platform.host();
        Slot free = host.messages.takeFree(size);
        if (free != null) {
            return free;
        }
        AtomicReference<@Nullable Slot> served = new AtomicReference<>();
        SlabPool.Order order = host.messages.order(size, served::set);
        Slot spare = null;
        boolean interrupted = Thread.interrupted();
        long tries = TIMEOUTS_TO_WAIT * member.transport.options.peerTimeout().toNanos() / NANOS_PER_TRY;
        while (spare == null
                && tries-- > 0
                && !Waits.awaitByPolling(member.driver, () -> served.get() != null, NANOS_PER_TRY)) {
            interrupted |= Thread.interrupted();
            spare = host.buffers.takeSpare(size);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        host.messages.cancel(order);
        Slot slot = served.get();
        if (slot != null && spare != null) {
            spare.free();
        }
        slot = slot == null ? spare : slot;
        if (slot == null) {
            throw new TransportException(
                    TransportException.Reason.OUT_OF_RESOURCES,
                    "The " + host.messages.limit() + " bytes that the memory budget has for messages stayed in use."
                            + " Close the buffers of kept messages, or raise memoryBudget.");
        }
        return slot;
    }
}
