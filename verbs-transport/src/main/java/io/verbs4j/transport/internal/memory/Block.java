package io.verbs4j.transport.internal.memory;

import io.verbs4j.transport.internal.nic.Memory;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A range of registered memory that is recycled when its last holder releases it. Its creator is the first. Thread-safe. */
public final class Block {
    public final Memory memory;
    public final long offset;
    public final long length;

    private final Runnable recycle;
    private @Nullable Slot slot;
    private final AtomicInteger holders = new AtomicInteger(1);

    /** The action runs once, possibly on an engine, so it must be quick. */
    public Block(Memory memory, long offset, long length, Runnable recycle) {
        this.memory = memory;
        this.offset = offset;
        this.length = length;
        this.recycle = recycle;
    }

    Block(Slot slot, int length) {
        this(slot.memory, slot.offset, length, slot::free);
        this.slot = slot;
    }

    /** Takes it out of the transport's budget, since the user decides from now on when it comes back. The caller holds it. */
    public void keep() {
        if (slot != null) {
            slot.slab.pool.keep(slot);
        }
    }

    /** Returns false if it has been recycled. */
    public boolean tryHold() {
        return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    public void release() {
        if (releaseWithoutRecycling()) {
            recycle.run();
        }
    }

    /** Returns whether the caller was the last holder, who then recycles it in some other way. */
    public boolean releaseWithoutRecycling() {
        return holders.decrementAndGet() == 0;
    }
}
