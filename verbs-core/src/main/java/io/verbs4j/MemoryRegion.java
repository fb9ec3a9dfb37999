package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_mr;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Memory that the device can reach. The region keeps it valid, and only closing frees it. Thread-safe. In C this is
 * {@code ibv_mr}.
 */
public final class MemoryRegion implements AutoCloseable {

    final ProtectionDomain domain;
    final long handle;
    final long address;
    final long length;
    final int localKey;
    final int access;
    /** The bits of a {@link WorkRequestBits} that may rule this region out. */
    final int refuses;

    volatile boolean open = true;

    private final Mapping mapping;
    private final RemoteRegion remoteView;
    private final Arena arena;
    private final @Nullable MemorySegment segment;
    private final @Nullable GpuRegistration gpuRegistration;
    private final ResourceNode resource;
    private boolean registered = true;

    /** The view turns the plain segment over the mapping into what users get. */
    @SuppressWarnings("MustBeClosedChecker") // destroy() closes the arena
    MemoryRegion(
            ProtectionDomain domain,
            Mapping mapping,
            long handle,
            int access,
            int refuses,
            @Nullable GpuRegistration gpuRegistration,
            Function<MemorySegment, Optional<MemorySegment>> view) {
        this.domain = domain;
        this.mapping = mapping;
        this.handle = handle;
        this.access = access;
        this.refuses = refuses;
        this.gpuRegistration = gpuRegistration;
        address = mapping.address();
        length = mapping.length();
        localKey = RawMemory.getInt(handle + ibv_mr.lkey$offset());
        remoteView = new RemoteRegion(address, length, RawMemory.getInt(handle + ibv_mr.rkey$offset()));
        arena = Arena.ofShared();
        segment = view.apply(MemorySegment.ofAddress(address).reinterpret(length, arena, null))
                .orElse(null);
        resource = new ResourceNode(ResourceNode.Kind.MEMORY_REGION, domain.resource, this::destroy);
    }

    /**
     * {@return the memory, for any thread; once the region is closed, access throws IllegalStateException}
     *
     * @throws UnsupportedOperationException if the memory is not {@linkplain #isHostMemory() the host's}
     */
    public MemorySegment segment() {
        if (segment == null) {
            throw new UnsupportedOperationException(
                    "This region is another device's memory, which the CPU cannot address: copy it by that device.");
        }
        return segment;
    }

    /** {@return false for a dma-buf or a GPU's memory, which have no segment} */
    public boolean isHostMemory() {
        return segment != null;
    }

    /** {@return how it was registered, if it is a {@link GpuMemory}'s} */
    public Optional<GpuRegistration> gpuRegistration() {
        return Optional.ofNullable(gpuRegistration);
    }

    /** {@return the size in bytes} In C this is {@code ibv_mr.length}. */
    public long length() {
        return length;
    }

    /**
     * {@return what a peer needs to reach this region, as far as its {@link Access} allows} In C this is
     * {@code ibv_mr.addr} and {@code ibv_mr.rkey}.
     */
    public RemoteRegion remoteView() {
        return remoteView;
    }

    /**
     * Deregisters and frees the memory. Requests that name it and have not completed may fail. In C this is
     * {@code ibv_dereg_mr}.
     *
     * @throws VerbsException if the device refuses; the region then stays open and usable
     * @throws IllegalStateException if a native call or an I/O operation is using {@link #segment()}; the memory is
     *     then deregistered but kept, and a later close frees it
     */
    @Override
    public void close() {
        resource.close();
    }

    /** Says why a command that shares a bit with {@link #refuses} cannot use this region. */
    IllegalArgumentException refusal(int command) {
        if ((command & refuses & WorkRequestBits.INLINE) != 0) {
            return new IllegalArgumentException(
                    "A mapped file or a device's memory cannot be sent inline: post it without that flag.");
        }
        return segment != null
                ? readOnly()
                : new IllegalArgumentException("This NIC delivers small receives by the CPU, which cannot write a"
                        + " device's memory. Start the JVM with MLX5_SCATTER_TO_CQE=0 in its environment.");
    }

    static IllegalArgumentException readOnly() {
        return new IllegalArgumentException("This region is read-only, so nothing can be received or read into it.");
    }

    private void destroy() {
        if (registered) {
            open = false;
            domain.queues.awaitPostsInProgress();
            NativeResult result = NativeFunction.DEREG_MR.call(handle);
            if (result.failed()) {
                open = true;
                throw Failures.of(
                        result,
                        "The memory is kept, since the device may still use it: close any window that is bound to it,"
                                + " then close it again.");
            }
            registered = false;
        }
        arena.close();
        domain.queues.retire(this, mapping);
    }
}
