package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.memory.Block;

/** A message that has memory of its own at the receiver, from its first byte until its handler returns. */
final class Arrival {
    final Block block;

    /** Where its entry lies in the inbox. */
    final long position;

    /** Whether the receiver reads it from the sender's memory. */
    final boolean isPulled;

    boolean complete;

    Arrival(Block block, long position, boolean isPulled) {
        this.block = block;
        this.position = position;
        this.isPulled = isPulled;
    }
}
