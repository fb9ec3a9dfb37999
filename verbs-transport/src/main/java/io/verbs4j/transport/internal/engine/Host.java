package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.memory.Overflow;
import io.verbs4j.transport.internal.memory.SlabPool;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.nic.Provider;
import io.verbs4j.transport.internal.wire.Credits;
import io.verbs4j.transport.internal.wire.PortSets;
import io.verbs4j.transport.internal.wire.RailKeys;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** What all engines of a transport share. Thread-safe. */
public final class Host {
    /** How many bytes the heap may hold of messages that only their senders' threads can read. */
    private static final int MAX_SNAPSHOT_BYTES = 8 << 20;

    /** A busy endpoint borrows up to three windows, out of the half of its pool that is lent. */
    private static final int WINDOWS_IN_POOL = 8;

    private static final int PAGE = 4096;

    /** It holds endpoints' queues and receives. */
    public final SlabPool buffers;

    /** It holds the long messages that are arriving or being handled, and all that the user keeps. */
    public final SlabPool messages;

    final Overflow overflow;
    final Provider provider;
    final Executor slowWork;
    final ConnectQueue connecting;
    final Duration peerTimeout;
    final int maxMessageSize;
    final int window;
    final Consumer<Throwable> onDefect;
    final Semaphore snapshotBytes = new Semaphore(MAX_SNAPSHOT_BYTES);

    /** How much of the heap all streams may take for bytes that fit into no pinned memory. */
    final Semaphore streamBytes =
            new Semaphore((int) Math.min(Runtime.getRuntime().maxMemory() / 16, 256 << 20));

    final KnownPaths knownPaths = new KnownPaths();

    /** It grows whenever a device refuses a door, which has the idle ones closed. */
    final AtomicLong refusedDoors = new AtomicLong();

    private final List<Nic> nics;

    /** For each port, how many {@link DoorClaims} there are. */
    private final AtomicIntegerArray claimedDoors;

    /**
     * Each pool gets half of the budget, and a message must fit into its pool.
     *
     * @param slowWork runs the driver's slow calls; it never throws, and never runs a task before it returns
     * @param connecting does the same for connecting links, which may take much longer
     * @param onDefect hears of the exceptions that no part of an engine expected
     */
    public Host(
            Provider provider,
            Executor slowWork,
            Executor connecting,
            Consumer<Throwable> onDefect,
            Duration peerTimeout,
            int maxMessageSize,
            int window,
            long budget,
            long overflowLimit) {
        long half = budget / 2 / PAGE * PAGE;
        this.provider = provider;
        nics = provider.nics();
        claimedDoors = new AtomicIntegerArray(nics.size());
        this.slowWork = slowWork;
        this.connecting = new ConnectQueue(connecting);
        this.onDefect = onDefect;
        this.peerTimeout = peerTimeout;
        this.window = Math.clamp(Long.highestOneBit(half / WINDOWS_IN_POOL), Credits.MIN_WINDOW, window);
        this.maxMessageSize = (int) Math.min(maxMessageSize, half);
        overflow = new Overflow(slowWork, overflowLimit);
        buffers = new SlabPool(provider, slowWork, half, this.window);
        messages = new SlabPool(provider, slowWork, half, Math.max(1, this.maxMessageSize));
    }

    boolean claimDoor(EnginePort port) {
        int most = port.nic.mostDoors();
        return claimedDoors.getAndUpdate(port.index, count -> count < most ? count + 1 : count) < most;
    }

    void releaseDoor(EnginePort port) {
        claimedDoors.decrementAndGet(port.index);
    }

    PortSets portsFor(Memory memory) {
        return memory.isHostMemory()
                ? PortSets.ALL
                : new PortSets(portsWithin(memory, RailKeys.OUT_OF_REACH - 1), nearestPorts(memory));
    }

    /** Returns the set of ports that are nearest to the memory, as {@link PortSets} has it. */
    int nearestPorts(Memory memory) {
        int least = RailKeys.OUT_OF_REACH - 1;
        for (int index = 0; index < nics.size(); index++) {
            least = Math.min(least, memory.distanceTo(nics.get(index)));
        }
        return portsWithin(memory, least);
    }

    private int portsWithin(Memory memory, int distance) {
        int set = 0;
        for (int index = 0; index < nics.size(); index++) {
            set |= memory.distanceTo(nics.get(index)) <= distance ? 1 << index : 0;
        }
        return set;
    }
}
