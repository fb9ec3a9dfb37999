package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_mr;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.DeferredUnmapper;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Memory that the device can reach. The region keeps it valid, and only closing frees it. Thread-safe. In C this is
 * {@code ibv_mr}.
 */
public final class MemoryRegion implements AutoCloseable {

    /** One element of a request has 32 bits for its length. */
    private static final int PREFETCH_STEP = 1 << 30;

    final ProtectionDomain domain;
    final long handle;
    /** Where the region starts for the device. It is the memory's address, or else an I/O address that no CPU can follow. */
    final long address;
    /** Where it starts for inline data and for receives, whose addresses the provider may follow. */
    private final long followedAddress;

    final long length;
    final int localKey;
    /** The key that goes with {@link #followedAddress}, once {@link #prepareForReceives} has run if it must. */
    private volatile int followedKey;

    final int access;
    /** The bits of a {@link WorkRequestBits} that may rule this region out. */
    final int refuses;

    volatile boolean open = true;

    final QueueUsers users = new QueueUsers();
    private final SharedMapping memory;
    private final RemoteRegion remoteView;
    private final @Nullable SegmentView view;
    private final @Nullable GpuRegistration gpuRegistration;
    private final ResourceNode resource;

    // Guarded by the resource's lock.
    private final List<DeferredUnmapper.Claim> outstandingReceives = new ArrayList<>();
    private boolean registered = true;
    private boolean deregisteredForReceives;

    /** A second {@code ibv_mr} for receives, at the memory's own address and closed to peers, or 0. */
    private volatile long forReceives;

    /** The view is null for memory that the CPU cannot reach. */
    MemoryRegion(
            ProtectionDomain domain,
            Mapping mapping,
            Registration registration,
            int access,
            int refuses,
            @Nullable GpuRegistration gpuRegistration,
            @Nullable SegmentView view) {
        this.domain = domain;
        handle = registration.handle();
        this.access = access;
        this.gpuRegistration = gpuRegistration;
        this.view = view;
        memory = new SharedMapping(mapping);
        address = registration.ioAddress();
        followedAddress = view == null ? address : mapping.address();
        this.refuses = refuses | (followedAddress == address ? 0 : WorkRequestBits.RECEIVES);
        length = mapping.length();
        localKey = RawMemory.getInt(handle + ibv_mr.lkey$offset());
        followedKey = localKey;
        remoteView = new RemoteRegion(address, length, RawMemory.getInt(handle + ibv_mr.rkey$offset()));
        resource = new ResourceNode(ResourceNode.Kind.MEMORY_REGION, domain.resource, this::destroy);
        ResourceCounts.REGISTERED_BYTES.addAndGet(length);
        if ((refuses & WorkRequestBits.RECEIVES) != 0) {
            domain.hasDeviceMemory = true;
        }
    }

    /** Where the region starts for a request of this kind. */
    long addressFor(int command) {
        return (command & WorkRequestBits.FOLLOWED_BY_CPU) == 0 ? address : followedAddress;
    }

    /** The key for a request of this kind. Providers ignore the key of inline data. */
    int keyFor(int command) {
        return (command & WorkRequestBits.RECEIVES) == 0 ? localKey : followedKey;
    }

    /**
     * For host memory that has an I/O address. The device and the provider both follow a receive's address, so the first
     * receive has the memory registered under its own address too. That call must hold no queue's lock.
     */
    void prepareForReceives() {
        if (forReceives == 0) {
            resource.run(() -> {
                if (!registered) {
                    throw resource.closedError();
                }
                if (forReceives == 0) {
                    int local = access & ~(Access.REMOTE | Access.WINDOW_BIND.flag);
                    long second = Registration.ofHostMemory(domain, memory.mapping, followedAddress, local)
                            .handle();
                    followedKey = RawMemory.getInt(second + ibv_mr.lkey$offset());
                    forReceives = second;
                }
            });
        }
    }

    /**
     * {@return the memory, for any thread; once the region is closed, access throws IllegalStateException} A library that
     * takes its raw address escapes that check, so give such a library a {@linkplain #lease() lease}.
     *
     * @throws UnsupportedOperationException if the memory is not {@linkplain #isHostMemory() the host's}
     */
    public MemorySegment segment() {
        return hostView().segment();
    }

    /**
     * {@return a lease that keeps the memory from being freed, which the caller closes} The region can still be closed, and
     * the device then has no access. Memory that you registered yourself stays yours to keep.
     *
     * @throws UnsupportedOperationException if the memory is not {@linkplain #isHostMemory() the host's}
     */
    public MemoryLease lease() {
        return resource.get(() -> {
            SegmentView leased = hostView().another();
            if ((access & Access.REMOTE) != 0) {
                domain.exposed.claim(
                        followedAddress, length); // The memory may outlive this region, and be registered again.
            }
            return new MemoryLease(memory, leased);
        });
    }

    private SegmentView hostView() {
        if (view == null) {
            throw new UnsupportedOperationException(
                    "The CPU cannot address this region. A null region has no memory, and another device's memory is copied by that device.");
        }
        return view;
    }

    /**
     * Has the device take in the pages of an {@linkplain Access#ON_DEMAND on-demand} region now, so that requests need not
     * wait for them. Pinned memory needs nothing. In C this is {@code ibv_advise_mr}.
     *
     * @param offset where the range starts
     * @param size its size in bytes
     * @param forWriting whether the device will write there
     * @throws UnsupportedVerbException if the device takes no such advice
     */
    public void prefetch(long offset, long size, boolean forWriting) {
        Arguments.requireWithin(offset, /* length= */ size, /* size= */ length);
        if (forWriting && (refuses & WorkRequestBits.FILLS) != 0) {
            throw readOnly();
        }
        resource.run(() -> {
            if (!registered) {
                throw resource.closedError();
            }
            for (long done = 0; done < size && (access & Access.ON_DEMAND.flag) != 0; done += PREFETCH_STEP) {
                int step = (int) Math.min(size - done, PREFETCH_STEP);
                Failures.check(
                        ContextOps.prefetch(
                                domain.device.context,
                                domain.handle,
                                address + offset + done,
                                step,
                                localKey,
                                forWriting),
                        "The pages could not be brought in: check that the system has that much memory free.");
            }
        });
    }

    /** {@return false for a dma-buf or a GPU's memory, which have no segment} */
    public boolean isHostMemory() {
        return view != null;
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
     * {@return what a peer needs to reach this region, as far as its {@link Access} allows} Its address is the
     * memory's own, unless this domain has let peers reach those addresses before. In C this is {@code ibv_mr.addr} and
     * {@code ibv_mr.rkey}.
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

    static IllegalArgumentException readOnly() {
        return new IllegalArgumentException("This region is read-only, so nothing can be received or read into it.");
    }

    private void destroy() {
        if (registered) {
            deregister();
        }
        if (forReceives != 0 && !deregisteredForReceives) {
            domain.device.checkDestroyed(NativeFunction.DEREG_MR.call(forReceives));
            deregisteredForReceives = true;
        }
        if (view != null) {
            view.close();
        }
        if (!outstandingReceives.isEmpty()) {
            domain.queues.unmapper.defer(memory.holdAddresses(), outstandingReceives);
        }
        memory.removeUser();
        domain.queues.unmapSettled();
    }

    private void deregister() {
        open = false;
        domain.queues.advanceEpoch();
        outstandingReceives.addAll(users.exclude());
        NativeResult result = NativeFunction.DEREG_MR.call(handle);
        if (!domain.device.isDestroyed(result)) {
            users.readmit();
            open = true;
            throw Failures.of(
                    result,
                    "The memory is kept, since the device may still use it: close any window that is bound to it, then close it again.");
        }
        registered = false;
        ResourceCounts.REGISTERED_BYTES.addAndGet(-length);
    }

    /**
     * {@return the key that local requests name it by, for those that you post yourself} Its address is that of
     * {@link #remoteView()}, which serves for inline data and receives only if it is also the segment's. <b>Nothing
     * keeps the memory for such a request.</b> In C this is {@code ibv_mr.lkey}.
     */
    public int unsafeLocalKey() {
        resource.requireOpen();
        return localKey;
    }

    /**
     * {@return the address of its {@code ibv_mr}, for a verb that this library lacks} <b>Using it after the close, or to
     * destroy the object, crashes the JVM.</b>
     */
    public long unsafeHandle() {
        resource.requireOpen();
        return handle;
    }

    @Override
    public String toString() {
        return resource.describe("of " + length + " bytes on " + domain.device);
    }
}
