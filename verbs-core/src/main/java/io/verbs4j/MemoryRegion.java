package io.verbs4j;

import io.verbs4j.internal.NativeFunction;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_mr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Pinned memory that the device can reach. The region owns it, and only closing frees it. Thread-safe. */
public final class MemoryRegion implements AutoCloseable {
    final ProtectionDomain domain;
    final long address;
    final long length;
    final int localKey;
    volatile boolean open = true;

    private final Mapping mapping;
    private final long handle;
    private final RemoteRegion remoteView;
    private final Arena arena;
    private final MemorySegment segment;
    private final Lifetime lifetime;
    private boolean registered = true;

    @SuppressWarnings("MustBeClosedChecker") // destroy() closes the arena
    MemoryRegion(ProtectionDomain domain, Mapping mapping, int accessFlags) {
        this.domain = domain;
        this.mapping = mapping;
        address = mapping.address();
        length = mapping.length();
        int flags = accessFlags | ibverbs_h.IBV_ACCESS_LOCAL_WRITE();
        // Only the newer entry point drops optional flags that the kernel does not know.
        Outcome outcome = (flags & Access.RELAXED_ORDERING.flag) == 0
                ? NativeFunction.REG_MR.call(domain.handle, address, length, flags)
                : NativeFunction.REG_MR_IOVA2.call(domain.handle, address, length, address, flags);
        handle = Failures.checkPinning(
                outcome, length + " bytes", "The device refused " + length + " bytes: try a smaller region.");
        localKey = RawMemory.getInt(handle + ibv_mr.lkey$offset());
        remoteView = new RemoteRegion(address, length, RawMemory.getInt(handle + ibv_mr.rkey$offset()));
        arena = Arena.ofShared();
        segment = MemorySegment.ofAddress(address).reinterpret(length, arena, null);
        lifetime = new Lifetime(Lifetime.Kind.MEMORY_REGION, domain.lifetime, this::destroy);
    }

    /** {@return the memory, for any thread; once the region is closed, access throws IllegalStateException} */
    public MemorySegment segment() {
        return segment;
    }

    /** {@return the size in bytes} */
    public long length() {
        return length;
    }

    /** {@return what a peer needs to reach this region, as far as its {@link Access} allows} */
    public RemoteRegion remoteView() {
        return remoteView;
    }

    /**
     * Deregisters and frees the memory. Requests that name it and have not completed may fail.
     *
     * @throws VerbsException if the device refuses; the region then stays open and usable
     * @throws IllegalStateException if a native call or an I/O operation is using {@link #segment()}; the memory is
     *     then deregistered but kept, and a later close frees it
     */
    @Override
    public void close() {
        lifetime.close();
    }

    private void destroy() {
        if (registered) {
            open = false;
            domain.awaitPostsInProgress();
            Outcome outcome = NativeFunction.DEREG_MR.call(handle);
            if (outcome.failed()) {
                open = true;
                throw Failures.of(
                        outcome, "The memory is kept, since the device may still use it: close it again later.");
            }
            registered = false;
        }
        arena.close();
        domain.retire(mapping);
    }
}
