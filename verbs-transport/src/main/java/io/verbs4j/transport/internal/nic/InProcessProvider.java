package io.verbs4j.transport.internal.nic;

import io.verbs4j.Gpu;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Two ports that reach the ports of any other such provider in this JVM, and copy bytes with the CPU. */
public final class InProcessProvider implements Provider {
    private static final String NETWORK = "in-process " + UUID.randomUUID();
    private static final int PAGE = 4096;

    private final List<InProcessNic> nics = List.of(new InProcessNic(1), new InProcessNic(2));

    @Override
    public List<Nic> nics() {
        return List.copyOf(nics);
    }

    @Override
    public Memory allocate(long length) {
        return new PlainMemory(Arena.ofAuto().allocate(length, PAGE));
    }

    @Override
    public Memory allocate(Gpu gpu, long length) {
        throw new UnsupportedOperationException(
                "An in-process transport has no GPU memory. Use a pool of host memory.");
    }

    @Override
    public Memory map(FileChannel file, FileChannel.MapMode mode, long offset, long length) throws IOException {
        return new PlainMemory(file.map(mode, offset, length, Arena.ofAuto()));
    }

    @Override
    public void close() {
        nics.forEach(nic -> nic.events.add(InProcessNic.CLOSED));
    }

    /** The collector frees it, once no view is left either. */
    private record PlainMemory(MemorySegment segment) implements Memory {
        @Override
        // The view's action closes the arena, whose clean-up keeps the memory from the collector until then.
        @SuppressWarnings({"MustBeClosedChecker", "ReachabilityFenceUsage"})
        public View lend() {
            Arena arena = Arena.ofShared();
            MemorySegment lent = segment.reinterpret(arena, _ -> Reference.reachabilityFence(segment));
            return new View(segment.isReadOnly() ? lent.asReadOnly() : lent, arena::close);
        }

        @Override
        public void close() {}
    }

    private static final class InProcessNic implements Nic {
        static final Runnable CLOSED = () -> {};

        final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>();
        private final int number;

        InProcessNic(int number) {
            this.number = number;
        }

        @Override
        public String name() {
            return "in-process port " + number;
        }

        @Override
        public String network() {
            return NETWORK;
        }

        @Override
        public byte[] address() {
            return new byte[0];
        }

        @Override
        public Link createLink(Link.Listener listener) {
            return new InProcessLink(events::add, listener);
        }

        @Override
        public boolean poll() {
            try {
                Runnable event = events.take();
                event.run();
                return !event.equals(CLOSED);
            } catch (InterruptedException ignored) {
                return true;
            }
        }
    }
}
