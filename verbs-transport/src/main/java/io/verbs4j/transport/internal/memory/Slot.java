package io.verbs4j.transport.internal.memory;

import io.verbs4j.transport.internal.nic.Memory;

/** A piece of a slab, which still has what its last user left. */
public final class Slot {
    public final Memory memory;
    public final long offset;
    public final int size;

    final Slab slab;

    /** Whether the user has it. Its pool's lock guards this. */
    boolean kept;

    Slot(Slab slab, long offset) {
        this.slab = slab;
        this.offset = offset;
        memory = slab.memory;
        size = slab.slotSize;
    }

    /** Call it once, when no NIC touches the slot any more. It never waits. */
    public void free() {
        slab.pool.giveBack(this);
    }

    /** Returns its first bytes as a block, which frees the slot in the end. */
    public Block toBlock(int length) {
        return new Block(this, length);
    }
}
