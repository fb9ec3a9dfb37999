package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.memory.Block;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Keeps the memory that a card may still touch, after the user's wait for its driver has been ended. Nobody else gets that memory
 * meanwhile, and a range that the card may write is fenced, so that no later request relies on its bytes.
 */
final class Quarantine {
    /** mlx5 gives up on a command after a minute, and the port then comes back by a reset. */
    static final long PATIENCE = TimeUnit.SECONDS.toNanos(75);

    /** While an earlier call still hangs, an ending connection gains nothing by waiting as long again. */
    static final long BEHIND_A_HANG = TimeUnit.SECONDS.toNanos(2);

    private final List<Runnable> releases = new ArrayList<>();
    private final List<Block> held = new ArrayList<>();

    /** Returns the sentences that tell the user what has happened. */
    static String explain(Rail rail) {
        return rail.port.nic.name()
                + " waits for a driver that hangs, so the card may still touch the memory that it was given."
                + " Close those buffers, see the kernel log, and reset the card.";
    }

    /** The caller holds the block. The offset counts in its memory. */
    void add(Block block, long offset, long length, boolean mayBeWritten) {
        block.tryHold();
        if (mayBeWritten) {
            releases.add(block.fence(offset, length));
        }
        held.add(block);
    }

    void onLift(Runnable release) {
        releases.add(release);
    }

    /** Call it when the driver has let go. The blocks go last, since a user who hears of that expects all else to be over. */
    void lift() {
        releases.forEach(Runnable::run);
        releases.clear();
        held.forEach(Block::release);
        held.clear();
    }
}
