package io.verbs4j.transport.internal.nic;

import io.verbs4j.GpuMemory;
import io.verbs4j.MemoryLease;
import io.verbs4j.MemoryRegion;
import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.internal.wire.GrantKeys;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Host or GPU memory, with a region on each port that worked when it was allocated. */
final class VerbsMemory extends Memory {
    private static final int ZEROS_AT_ONCE = 1 << 20;

    /** They are in the order of {@link VerbsNic#index}, and are filled before the memory is handed out. */
    final @Nullable MemoryRegion[] regions;

    private final @Nullable MemoryLease lease;
    private final @Nullable GpuMemory onGpu;
    private final @Nullable Memory marker;
    private final Consumer<VerbsMemory> onClose;

    /** Host memory has a lease, which keeps it even if the port that mapped it fails. A marker is its own marker. */
    VerbsMemory(
            int ports,
            @Nullable MemoryLease lease,
            @Nullable GpuMemory onGpu,
            @Nullable Memory marker,
            Consumer<VerbsMemory> onClose) {
        super(lease == null ? null : lease.segment());
        regions = new MemoryRegion[ports];
        this.lease = lease;
        this.onGpu = onGpu;
        this.marker = marker;
        this.onClose = onClose;
    }

    MemoryRegion regionOn(VerbsNic nic) {
        MemoryRegion region = regions[nic.index];
        if (region == null) {
            throw new IllegalStateException("The NIC has been reset or removed.");
        }
        return region;
    }

    @Override
    public Memory marker() {
        return Objects.requireNonNullElse(marker, this);
    }

    @Override
    public RemoteRegion remoteView(Nic nic) {
        MemoryRegion region = regions[((VerbsNic) nic).index];
        return region == null ? new RemoteRegion(0, GrantKeys.FLUSH_BYTES, 0) : region.remoteView();
    }

    @Override
    public void copyFrom(long offset, MemorySegment source, long sourceOffset, long length) {
        if (onGpu == null) {
            super.copyFrom(offset, source, sourceOffset, length);
        } else {
            onGpu.write(offset, source.asSlice(sourceOffset, length));
        }
    }

    @Override
    public void copyTo(long offset, MemorySegment destination, long destinationOffset, long length) {
        if (onGpu == null) {
            super.copyTo(offset, destination, destinationOffset, length);
        } else {
            onGpu.read(offset, destination.asSlice(destinationOffset, length));
        }
    }

    @Override
    public void zero(long offset, long length) {
        if (onGpu == null) {
            super.zero(offset, length);
            return;
        }
        MemorySegment zeros = MemorySegment.ofArray(new byte[(int) Math.min(length, ZEROS_AT_ONCE)]);
        for (long done = 0; done < length; done += ZEROS_AT_ONCE) {
            copyFrom(offset + done, zeros, 0, Math.min(length - done, ZEROS_AT_ONCE));
        }
    }

    @Override
    protected void deregister() {
        for (MemoryRegion region : regions) {
            if (region != null) {
                region.close();
            }
        }
        onClose.accept(this);
    }

    @Override
    protected void unmap() {
        if (lease != null) {
            lease.close();
        }
        if (onGpu != null) {
            onGpu.close();
        }
    }
}
