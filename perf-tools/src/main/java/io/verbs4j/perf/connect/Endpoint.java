package io.verbs4j.perf.connect;

import io.verbs4j.Access;
import io.verbs4j.CompletionQueue;
import io.verbs4j.Device;
import io.verbs4j.MemoryRegion;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpAddress;
import io.verbs4j.QpOptions;
import io.verbs4j.RcQueuePair;
import io.verbs4j.RemoteRegion;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Verb;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** One side's RDMA resources: a slot of memory for each queue pair, and a completion queue for each thread. */
public final class Endpoint implements AutoCloseable {
    /** What a side needs: whether it posts, whether the peer reaches into it, and how much of everything. */
    public record Shape(Tool tool, Load load, int threads, int slot, int inline, boolean posts, boolean isTarget) {}

    /** A connected queue pair with its local slot and the peer's. */
    public record Connection(RcQueuePair queuePair, MemoryRegion local, long localOffset, RemoteRegion remote) {}

    /** What one thread drives. */
    public record Share(CompletionQueue completions, List<Connection> connections) {}

    private static final int MAX_READS = 255;
    private static final int PAYLOAD_BLOCK = 1 << 16;

    private final Route route;
    private final Shape shape;
    private final ProtectionDomain domain;
    private final List<CompletionQueue> completionQueues = new ArrayList<>();
    private final List<RcQueuePair> queuePairs = new ArrayList<>();
    private final MemoryRegion local;
    private final MemoryRegion target;
    private int inline;

    /** On failure, closing the device releases whatever was created. */
    public Endpoint(Route route, Shape shape) {
        this.route = route;
        this.shape = shape;
        inline = shape.inline();
        Device device = route.port().device();
        Load load = shape.load();
        domain = device.createProtectionDomain();

        Access granted = shape.tool().verb() == Verb.READ ? Access.REMOTE_READ : Access.REMOTE_WRITE;
        local = shape.posts() ? allocate() : allocate(granted);
        target = shape.posts() && shape.isTarget() ? allocate(granted) : local;
        // Ping-pong counts in its last byte from zero; other payloads should not look compressible.
        if (!shape.tool().pingPongs()) {
            scramble(local.segment());
        }

        QpOptions options = route.options().sendDepth(shape.posts() ? load.depth() : 1);
        options = shape.isTarget() ? options.remoteAccess(granted) : options.remoteAccess();
        for (int thread = 0; thread < shape.threads(); thread++) {
            int count = firstOf(thread + 1) - firstOf(thread);
            // Room for every request, since a failure flushes even the unsignaled ones.
            long entries = shape.posts() ? (long) count * load.depth() : 1;
            CompletionQueue queue = device.createCompletionQueue((int) Math.min(entries, Integer.MAX_VALUE));
            completionQueues.add(queue);
            for (int index = 0; index < count; index++) {
                queuePairs.add(createQueuePair(options.completions(queue)));
            }
        }
    }

    private MemoryRegion allocate(Access... access) {
        List<Access> all = new ArrayList<>(List.of(access));
        if (relaxedOrdering()) {
            all.add(Access.RELAXED_ORDERING);
        }
        return domain.allocate((long) shape.slot() * shape.load().queuePairs(), all.toArray(new Access[0]));
    }

    private static void scramble(MemorySegment memory) {
        byte[] block = new byte[(int) Math.min(PAYLOAD_BLOCK, memory.byteSize())];
        ThreadLocalRandom.current().nextBytes(block);
        MemorySegment source = MemorySegment.ofArray(block);
        for (long offset = 0; offset < memory.byteSize(); offset += block.length) {
            MemorySegment.copy(source, 0, memory, offset, Math.min(block.length, memory.byteSize() - offset));
        }
    }

    /** Devices publish no inline limit, so ask for less until one agrees. */
    private RcQueuePair createQueuePair(QpOptions options) {
        while (true) {
            try {
                return domain.createRcQueuePair(options.maxInline(inline));
            } catch (VerbsException refused) {
                if (inline == 0 || !queuePairs.isEmpty()) {
                    throw refused;
                }
                inline = Integer.highestOneBit(inline - 1);
            }
        }
    }

    private int firstOf(int thread) {
        return thread * shape.load().queuePairs() / shape.threads();
    }

    /** Relaxed ordering may land the last byte first, which would fool a ping-pong. */
    public boolean relaxedOrdering() {
        return !shape.tool().pingPongs();
    }

    /** The largest message to send inline. */
    public int inline() {
        return inline;
    }

    /** The memory that the peer reaches. */
    public MemoryRegion target() {
        return target;
    }

    public List<Keys> keys() {
        List<Keys> all = new ArrayList<>();
        RemoteRegion view = target.remoteView();
        for (RcQueuePair queuePair : queuePairs) {
            QpAddress own = queuePair.localAddress();
            long address = view.address() + (long) all.size() * shape.slot();
            all.add(new Keys(
                    own.lid(),
                    own.incomingReads(),
                    own.number(),
                    own.firstPsn(),
                    view.key(),
                    address,
                    own.gid().orElse(null)));
        }
        return List.copyOf(all);
    }

    /** Connects each queue pair to its counterpart, and returns each thread's share of them. */
    public List<Share> connect(List<Keys> remote) {
        List<Share> shares = new ArrayList<>();
        for (int thread = 0; thread < shape.threads(); thread++) {
            List<Connection> connections = new ArrayList<>();
            for (int index = firstOf(thread); index < firstOf(thread + 1); index++) {
                Keys keys = remote.get(index);
                RcQueuePair queuePair = queuePairs.get(index);
                queuePair.connect(new QpAddress(
                        keys.lid(),
                        Optional.ofNullable(keys.gid()),
                        keys.queuePair(),
                        keys.psn(),
                        route.mtu(),
                        Math.clamp(keys.reads(), 1, MAX_READS)));
                RemoteRegion slot = new RemoteRegion(keys.address(), shape.slot(), keys.key());
                connections.add(new Connection(queuePair, local, (long) index * shape.slot(), slot));
            }
            shares.add(new Share(completionQueues.get(thread), List.copyOf(connections)));
        }
        return List.copyOf(shares);
    }

    @Override
    public void close() {
        domain.close();
        for (CompletionQueue queue : completionQueues) {
            queue.close();
        }
    }
}
