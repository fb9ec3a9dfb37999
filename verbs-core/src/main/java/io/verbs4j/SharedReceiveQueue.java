package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ibverbs.ibv_srq_attr;
import io.verbs4j.internal.ibverbs.ibv_srq_init_attr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.provider.ProviderPath;
import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Receives that several queue pairs draw on, so that idle connections need no buffers. Each completes on the queue of
 * the queue pair that took it. Thread-safe. In C this is {@code ibv_srq}.
 */
public final class SharedReceiveQueue implements Receiver, AutoCloseable {
    final ProtectionDomain domain;
    final long handle;
    final ResourceNode resource;
    final WorkQueue receives;
    final SharedReceiveProgress progress;

    SharedReceiveQueue(ProtectionDomain domain, int depth, int maxElements) {
        this.domain = domain;
        Device device = domain.device;
        DeviceAttributes limits = device.attributes();
        if (limits.maxSharedReceiveDepth() == 0) {
            throw Failures.lacking(device, "ibv_create_srq", "shared receive queues");
        }
        Arguments.inRange("A shared receive queue's depth on " + device, depth, 1, limits.maxSharedReceiveDepth());
        Arguments.inRange("The elements of a request on " + device, maxElements, 1, limits.maxElements());
        int granted;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = ibv_srq_init_attr.allocate(arena);
            MemorySegment size = ibv_srq_init_attr.attr(request);
            ibv_srq_attr.max_wr(size, depth);
            ibv_srq_attr.max_sge(size, maxElements);
            String queue = "a shared queue of " + depth + " receives with " + maxElements + " elements";
            handle = Failures.checkPinning(
                    NativeFunction.CREATE_SRQ.call(domain.handle, request.address()),
                    queue,
                    "The device refused " + queue + ": ask for less of either.");
            granted = ibv_srq_attr.max_wr(size);
        }
        resource = new ResourceNode(ResourceNode.Kind.SHARED_RECEIVE_QUEUE, domain.resource, this::destroy);
        MemorySegment post = ContextOps.postSharedReceive(device.context);
        receives = WorkQueue.forReceives(
                domain,
                ProviderPath.forReceives(handle, post, device.criticalCalls),
                granted,
                maxElements,
                resource::closedError,
                () -> {});
        progress = new SharedReceiveProgress(receives);
        domain.queues.sharedQueues.add(progress);
        receives.open();
        device.events.remember(handle, this);
    }

    @Override
    public boolean receive(long id, MemoryRegion local, long offset, int length) {
        return receives.postReceive(id, local, offset, length);
    }

    @Override
    public ReceiveBatch newReceiveBatch(int capacity) {
        return resource.get(() -> new ReceiveBatch(receives, capacity));
    }

    @Override
    public int receiveDepth() {
        return receives.limits.depth();
    }

    /**
     * Asks for one {@link DeviceEvent.Type#SHARED_QUEUE_LOW} when fewer receives than this are left. In C this is
     * {@code ibv_modify_srq} with {@code IBV_SRQ_LIMIT}.
     *
     * @param receives from 1 to {@link #receiveDepth()}
     */
    public void notifyBelow(int receives) {
        Arguments.inRange("The shared receive queue's limit", receives, 1, receiveDepth());
        resource.run(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment change = ibv_srq_attr.allocate(arena);
                ibv_srq_attr.srq_limit(change, receives);
                Failures.check(
                        NativeFunction.MODIFY_SRQ.call(handle, change.address(), ibverbs_h.IBV_SRQ_LIMIT()),
                        "The device refused this limit: ask for a lower one.");
            }
        });
    }

    /**
     * Destroys the queue, abandoning its receives. In C this is {@code ibv_destroy_srq}.
     *
     * @throws IllegalStateException if a queue pair still uses it; the queue then stays open
     */
    @Override
    public void close() {
        resource.close();
    }

    private void destroy() {
        Device device = domain.device;
        receives.shut();
        try {
            device.events.forgetWhile(handle, () -> device.checkDestroyed(NativeFunction.DESTROY_SRQ.call(handle)));
        } catch (RuntimeException failure) {
            receives.open();
            throw failure;
        }
        domain.queues.sharedQueues.remove(progress);
        receives.dispose();
    }

    /** {@return the domain that its queue pairs and its receives' memory must come from} */
    public ProtectionDomain domain() {
        return domain;
    }

    /**
     * {@return the address of its {@code ibv_srq}, for a verb that this library lacks} <b>Using it after the close, or to
     * destroy the object, crashes the JVM.</b>
     */
    public long unsafeHandle() {
        resource.requireOpen();
        return handle;
    }

    @Override
    public String toString() {
        return resource.describe("of " + receiveDepth() + " receives on " + domain.device);
    }
}
