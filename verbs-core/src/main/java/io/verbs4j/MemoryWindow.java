package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_mw;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.provider.SendWrFields;
import io.verbs4j.internal.provider.WorkRequestBits;
import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.ResourceNode;
import org.jspecify.annotations.Nullable;

/**
 * A key that grants one connection part of a region, and that can be issued and revoked at the speed of a post: a type
 * 2 memory window. {@linkplain ConnectedQueuePair#bind Bind} it, give the peer {@link #remoteView()}, and
 * {@linkplain ConnectedQueuePair#invalidate invalidate} it before binding it again, or closing its queue pair or
 * region. Thread-safe. In C this is {@code ibv_mw}.
 */
public final class MemoryWindow implements AutoCloseable {
    /** The part of a key that the user changes with each binding. */
    private static final int TAG_BITS = 0xff;

    private final ProtectionDomain domain;
    private final long handle;
    private final int firstKey;
    private final ResourceNode resource;
    private final QueueUsers users = new QueueUsers();
    private volatile @Nullable RemoteRegion binding;

    MemoryWindow(ProtectionDomain domain) {
        this.domain = domain;
        if (!domain.device.attributes().supportsWindows()
                || !domain.device.attributes().quirks.bindsWindows()) {
            throw Failures.lacking(domain.device, "ibv_alloc_mw", "type 2 memory windows");
        }
        NativeResult result = ContextOps.allocateWindow(domain.device.context, domain.handle);
        if (result.errno() == Errno.EOPNOTSUPP) {
            throw Failures.unsupported(
                    result,
                    domain.device + " advertises memory windows, but its provider cannot create one, as with Broadcom's"
                            + " bnxt_re. Register a region for each range that you grant.");
        }
        handle = Failures.check(result, "The device allows no more memory windows: close some.");
        firstKey = RawMemory.getInt(handle + ibv_mw.rkey$offset());
        resource = new ResourceNode(ResourceNode.Kind.MEMORY_WINDOW, domain.resource, this::destroy);
    }

    /**
     * {@return the range and the key of the last binding posted} The peer may use them once the binding completes, or
     * on getting a send that was posted after it.
     *
     * @throws IllegalStateException if none was posted
     */
    public RemoteRegion remoteView() {
        RemoteRegion last = binding;
        if (last == null) {
            throw new IllegalStateException("The memory window was never bound: call bind on a queue pair first.");
        }
        return last;
    }

    boolean bind(WorkQueue queue, long id, MemoryRegion region, long offset, long length, int flags, int access) {
        queue.requireSameDomain(domain, "memory window");
        queue.requireOperation(WorkRequestBits.BIND);
        queue.requireSameDomain(region.domain, "memory region");
        Arguments.requireWithin(offset, length, region.length);
        if ((region.access & Access.WINDOW_BIND.flag) == 0) {
            throw new IllegalArgumentException("The region takes no windows: register it with Access.WINDOW_BIND.");
        }
        if ((access & ~Access.REMOTE) != 0 || length == 0) {
            throw new IllegalArgumentException("A window covers at least 1 byte, and grants only remote access.");
        }
        if ((access & Access.REMOTE_CHANGE) != 0 && (region.access & ibverbs_h.IBV_ACCESS_LOCAL_WRITE()) == 0) {
            throw MemoryRegion.readOnly();
        }
        RemoteRegion last = binding;
        int key = (firstKey & ~TAG_BITS) | (((last == null ? firstKey : last.key()) + 1) & TAG_BITS);
        RemoteRegion next = new RemoteRegion(region.address + offset, length, key);
        return queue.postEmpty(
                WorkRequestBits.BIND | withoutData(flags),
                id,
                request -> {
                    queue.join(users, "memory window");
                    queue.join(region.users, "memory region");
                    SendWrFields.bind(request, handle, key, region.handle, next.address(), length, access);
                },
                () -> {
                    // Providers take the key that the next binding replaces from here.
                    RawMemory.setInt(handle + ibv_mw.rkey$offset(), key);
                    binding = next;
                });
    }

    boolean invalidate(WorkQueue queue, long id, int flags) {
        queue.requireSameDomain(domain, "memory window");
        queue.requireOperation(WorkRequestBits.INVALIDATE);
        int key = remoteView().key();
        return queue.postEmpty(
                WorkRequestBits.INVALIDATE | withoutData(flags),
                id,
                request -> {
                    queue.join(users, "memory window");
                    SendWrFields.tag(request, key);
                },
                () -> {});
    }

    private static int withoutData(int flags) {
        if ((flags & WorkRequestBits.INLINE) != 0) {
            throw new IllegalArgumentException("Binding and invalidating cannot be inline: they send no data.");
        }
        return flags;
    }

    /** Destroys the window, revoking its key. In C this is {@code ibv_dealloc_mw}. */
    @Override
    public void close() {
        resource.close();
    }

    private void destroy() {
        users.exclude();
        try {
            domain.device.checkDestroyed(ContextOps.deallocateWindow(domain.device.context, handle));
        } catch (RuntimeException failure) {
            users.readmit();
            throw failure;
        }
    }

    /**
     * {@return the address of its {@code ibv_mw}, for a verb that this library lacks} <b>Using it after the close, or to
     * destroy the object, crashes the JVM.</b>
     */
    public long unsafeHandle() {
        resource.requireOpen();
        return handle;
    }

    @Override
    public String toString() {
        return resource.describe("on " + domain.device);
    }
}
