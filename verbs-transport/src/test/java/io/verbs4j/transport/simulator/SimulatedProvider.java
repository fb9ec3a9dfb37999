package io.verbs4j.transport.simulator;

import io.verbs4j.Gpu;
import io.verbs4j.GpuMemory;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.nic.Provider;
import io.verbs4j.transport.internal.wire.GrantKeys;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** One host's NICs and memory. While it is short of resources, it refuses some of what is asked of it. */
final class SimulatedProvider implements Provider {
    final World world;
    final Fabric fabric;
    final List<SimulatedNic> nics = new ArrayList<>();
    final SimulatedMemory gpuMarker;
    double refusalChance;
    long shortUntil;
    boolean closed;

    /** How much is registered for the transport's own use. */
    long registeredBytes;

    private final Set<SimulatedMemory> memories = new LinkedHashSet<>();
    private final Set<SimulatedMemory> transports = new LinkedHashSet<>();
    private final SimulatedMemory scratch;

    SimulatedProvider(World world, Fabric fabric, List<Card> cards) {
        this.world = world;
        this.fabric = fabric;
        scratch = allocateForUser(GrantKeys.FLUSH_BYTES, false);
        gpuMarker = allocateForUser(GrantKeys.FLUSH_BYTES, true);
        cards.forEach(card -> nics.add(new SimulatedNic(this, nics.size(), card)));
    }

    void refuseSometimes() {
        if (world.now < shortUntil && world.chance(refusalChance)) {
            if (world.chance(0.5)) {
                throw new OutOfMemoryError("The simulated host has no memory.");
            }
            throw new IllegalStateException("The simulated device refuses.");
        }
    }

    @SuppressWarnings("MustBeClosedChecker") // The memory closes its arena.
    SimulatedMemory allocateForUser(long length, boolean onGpu) {
        Arena arena = Arena.ofConfined();
        SimulatedMemory memory = new SimulatedMemory(this, arena, arena.allocate(length, Long.BYTES), onGpu);
        memories.add(memory);
        return memory;
    }

    void forget(SimulatedMemory memory) {
        memories.remove(memory);
        registeredBytes -= transports.remove(memory) ? memory.bytes.byteSize() : 0;
    }

    @Override
    public Memory allocate(long length) {
        refuseSometimes();
        SimulatedMemory memory = allocateForUser(length, false);
        transports.add(memory);
        registeredBytes += length;
        return memory;
    }

    @Override
    public Memory allocate(Gpu gpu, long length) {
        throw new UnsupportedOperationException("The simulator's users call allocateForUser.");
    }

    @Override
    public Memory map(FileChannel file, FileChannel.MapMode mode, long offset, long length) {
        throw new UnsupportedOperationException("The simulator has no files.");
    }

    @Override
    public Memory register(MemorySegment memory, Runnable onRelease) {
        throw new UnsupportedOperationException("The simulator's users call allocateForUser.");
    }

    @Override
    public Memory register(GpuMemory memory, Runnable onRelease) {
        throw new UnsupportedOperationException("The simulator's users call allocateForUser.");
    }

    @Override
    public List<Nic> nics() {
        return List.copyOf(nics);
    }

    @Override
    public boolean favoursSpinning() {
        return false;
    }

    @Override
    public long pinnableBytes() {
        return Long.MAX_VALUE;
    }

    @Override
    public SimulatedMemory scratch() {
        return scratch;
    }

    @Override
    public void close() {
        closed = true;
        List.copyOf(memories).forEach(Memory::close);
    }
}
