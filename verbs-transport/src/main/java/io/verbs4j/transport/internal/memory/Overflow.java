package io.verbs4j.transport.internal.memory;

import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Nic;
import java.lang.foreign.Arena;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Memory that is not pinned, up to a limit. It takes the messages that two handlers wait on when the budget cannot. Thread-safe. */
public final class Overflow {
    private final Executor slowWork;
    private final AtomicLong left;

    public Overflow(Executor slowWork, long limit) {
        this.slowWork = slowWork;
        left = new AtomicLong(limit);
    }

    /** Returns whether no NIC can reach the block. */
    public static boolean holds(Block block) {
        return block.memory instanceof Unregistered;
    }

    /** It takes a while, and returns null at the limit. */
    @SuppressWarnings("MustBeClosedChecker") // The memory closes the arena.
    public @Nullable Block allocate(int length) {
        if (left.getAndUpdate(bytes -> bytes < length ? bytes : bytes - length) < length) {
            return null;
        }
        try {
            Memory memory = new Unregistered(Arena.ofShared(), length);
            return new Block(memory, 0, length, () -> slowWork.execute(memory::close));
        } catch (OutOfMemoryError refused) {
            left.addAndGet(length);
            return null;
        }
    }

    private final class Unregistered extends Memory {
        private final Arena arena;
        private final int length;

        Unregistered(Arena arena, int length) {
            super(arena.allocate(length, Long.BYTES));
            this.arena = arena;
            this.length = length;
        }

        @Override
        public Memory marker() {
            throw new IllegalStateException("No NIC can reach this memory.");
        }

        @Override
        public RemoteRegion remoteView(Nic nic) {
            throw new IllegalStateException("No NIC can reach this memory.");
        }

        /** It was never registered. */
        @Override
        protected void deregister() {}

        @Override
        protected void unmap() {
            arena.close();
            left.addAndGet(length);
        }
    }
}
