package io.verbs4j.transport.simulator;

import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.wire.GrantKeys;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Memory of the host or of a GPU. Copying shows only the bytes that have landed. */
final class SimulatedMemory extends Memory {
    static final int HOST_MARKER_KEY = 1;
    static final int GPU_MARKER_KEY = 2;

    final MemorySegment bytes;

    /** How many windows, aliases and receives name it. */
    int uses;

    /** It counts the NIC's writes, so that a checker looks only when there is something new. */
    long changes;

    private final SimulatedProvider provider;
    private final Arena arena;
    private boolean registered = true;

    SimulatedMemory(SimulatedProvider provider, Arena arena, MemorySegment bytes, boolean onGpu) {
        super(onGpu ? null : bytes);
        this.provider = provider;
        this.arena = arena;
        this.bytes = bytes;
    }

    byte[] fetch(long offset, int length) {
        byte[] copy = new byte[length];
        provider.world.check(registered, "A NIC read memory that had been freed.");
        if (registered) {
            MemorySegment.copy(bytes, offset, MemorySegment.ofArray(copy), 0, length);
        }
        return copy;
    }

    void store(long offset, byte[] payload) {
        provider.world.check(registered, "A NIC wrote memory that had been freed.");
        if (registered) {
            changes++;
            copyFrom(offset, MemorySegment.ofArray(payload), 0, payload.length);
        }
    }

    @Override
    public void copyFrom(long offset, MemorySegment source, long sourceOffset, long length) {
        MemorySegment.copy(source, sourceOffset, bytes, offset, length);
    }

    @Override
    public void copyTo(long offset, MemorySegment destination, long destinationOffset, long length) {
        MemorySegment.copy(bytes, offset, destination, destinationOffset, length);
    }

    @Override
    public int distanceTo(Nic nic) {
        return isHostMemory() ? 0 : ((SimulatedNic) nic).card.gpuDistance();
    }

    @Override
    public Memory marker() {
        return isHostMemory() ? provider.scratch() : provider.gpuMarker;
    }

    @Override
    public RemoteRegion remoteView(Nic nic) {
        return new RemoteRegion(0, GrantKeys.FLUSH_BYTES, isHostMemory() ? HOST_MARKER_KEY : GPU_MARKER_KEY);
    }

    @Override
    protected void deregister() {
        provider.world.check(uses == 0 || provider.closed, "Memory was freed while a window or a receive named it.");
        registered = false;
        provider.forget(this);
    }

    @Override
    protected void unmap() {
        arena.close();
    }
}
