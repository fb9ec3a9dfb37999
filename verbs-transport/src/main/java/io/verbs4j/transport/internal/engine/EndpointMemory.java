package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.memory.ChunkQueue;
import io.verbs4j.transport.internal.memory.SlabPool;
import io.verbs4j.transport.internal.memory.Slot;

/** The memory that an endpoint has from its start, so that short messages never wait for any. Taking it is slow work. */
record EndpointMemory(Slot outgoing, Slot incoming) {
    /** A message can leave in parts, but a handler gets it whole. This much holds the keys of a message on any number of rails. */
    private static final int OUTGOING_BYTES = 2 << 10;

    static EndpointMemory take(SlabPool pool) {
        Slot outgoing = take(pool, OUTGOING_BYTES);
        try {
            return new EndpointMemory(outgoing, take(pool, ChunkQueue.SHORT_RECORD_BYTES));
        } catch (RuntimeException | OutOfMemoryError refused) {
            outgoing.free();
            throw refused;
        }
    }

    static Slot take(SlabPool pool, int length) {
        Slot slot = pool.takeOrRegister(length);
        if (slot == null) {
            throw new IllegalStateException(
                    "The transport's memory budget has no room for another endpoint, since its " + pool.limit()
                            + " bytes for endpoints are in use. Raise memoryBudget, or the locked-memory limit.");
        }
        return slot;
    }

    void free() {
        outgoing.free();
        incoming.free();
    }
}
