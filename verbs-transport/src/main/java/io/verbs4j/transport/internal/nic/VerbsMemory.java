package io.verbs4j.transport.internal.nic;

import io.verbs4j.GpuMemory;
import io.verbs4j.MemoryLease;
import io.verbs4j.MemoryRegion;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Host or GPU memory, with a region on each port. */
final class VerbsMemory implements Memory {
    /** It is filled before the memory is handed out. */
    final Map<VerbsNic, MemoryRegion> regions = new HashMap<>();

    private static final int ZEROS_AT_ONCE = 1 << 20;

    private final @Nullable MemoryRegion owner;
    private final @Nullable MemoryLease lease;
    private final @Nullable MemorySegment segment;
    private final @Nullable GpuMemory onGpu;
    private final Consumer<VerbsMemory> onClose;

    /** Host memory has the region that mapped it and a lease on that. A GPU's memory has neither. */
    VerbsMemory(
            @Nullable MemoryRegion owner,
            @Nullable MemoryLease lease,
            @Nullable GpuMemory onGpu,
            Consumer<VerbsMemory> onClose) {
        this.owner = owner;
        this.lease = lease;
        this.onGpu = onGpu;
        this.onClose = onClose;
        segment = lease == null ? null : lease.segment();
    }

    @Override
    public @Nullable MemorySegment segment() {
        return segment;
    }

    @Override
    public View lend() {
        MemoryLease lent = Objects.requireNonNull(owner).lease();
        return new View(lent.segment(), lent::close);
    }

    @Override
    public void copyFrom(long offset, MemorySegment source, long sourceOffset, long length) {
        if (onGpu == null) {
            Memory.super.copyFrom(offset, source, sourceOffset, length);
        } else {
            onGpu.write(offset, source.asSlice(sourceOffset, length));
        }
    }

    @Override
    public void copyTo(long offset, MemorySegment destination, long destinationOffset, long length) {
        if (onGpu == null) {
            Memory.super.copyTo(offset, destination, destinationOffset, length);
        } else {
            onGpu.read(offset, destination.asSlice(destinationOffset, length));
        }
    }

    @Override
    public void zero(long offset, long length) {
        if (onGpu == null) {
            Memory.super.zero(offset, length);
            return;
        }
        MemorySegment zeros = MemorySegment.ofArray(new byte[(int) Math.min(length, ZEROS_AT_ONCE)]);
        for (long done = 0; done < length; done += ZEROS_AT_ONCE) {
            copyFrom(offset + done, zeros, 0, Math.min(length - done, ZEROS_AT_ONCE));
        }
    }

    @Override
    public synchronized void close() {
        regions.values().forEach(MemoryRegion::close);
        if (owner != null && lease != null) {
            owner.close();
            lease.close();
        }
        if (onGpu != null) {
            onGpu.close();
        }
        onClose.accept(this);
    }
}
