package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_ah_attr;
import io.verbs4j.internal.provider.SendWrFields;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.IntFunction;

/**
 * Where a datagram goes: one queue pair of one peer. Any {@link UdQueuePair} or {@link SrdQueuePair} on the same protection domain and port may
 * use it. Keep it open until the sends that name it complete. Thread-safe. In C this is {@code ibv_ah}.
 */
public final class AddressHandle implements AutoCloseable {
    final ProtectionDomain domain;

    private final long handle;
    private final int number;
    private final int queueKey;
    private final boolean reliable;
    private final ResourceNode resource;
    private volatile boolean open = true;

    AddressHandle(ProtectionDomain domain, long handle, int number, int queueKey) {
        this.domain = domain;
        this.handle = handle;
        this.number = number;
        this.queueKey = queueKey;
        reliable = domain.device.attributes().srd().isPresent();
        resource = new ResourceNode(ResourceNode.Kind.ADDRESS_HANDLE, domain.resource, this::destroy);
    }

    static AddressHandle toPeer(QueuePair from, QpAddress peer) {
        Addressing addressing = from.stateMachine.addressing();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment path = ibv_ah_attr.allocate(arena);
            addressing.describe(path, peer);
            return create(
                    from,
                    path,
                    peer.number(),
                    from.stateMachine.options().queueKey,
                    errno -> addressing.explain(errno, peer));
        }
    }

    /** The path is an {@code ibv_ah_attr}. */
    static AddressHandle create(
            QueuePair from, MemorySegment path, int number, int queueKey, IntFunction<String> cure) {
        ProtectionDomain domain = from.domain;
        from.resource.requireOpen();
        // Under the domain's lock, so that several threads can wait for their neighbours at once.
        return domain.resource.get(() -> {
            NativeResult result = NativeFunction.CREATE_AH.call(domain.handle, path.address());
            if (result.failed()) {
                throw Failures.of(result, cure.apply(result.errno()));
            }
            return new AddressHandle(domain, result.value(), number, queueKey);
        });
    }

    /** The caller holds the lock of one of the domain's queues. */
    void address(long request) {
        if (!open) {
            throw WorkQueue.closed("address handle");
        }
        if (reliable) {
            SendWrFields.reliableDatagram(request, handle, number, queueKey);
        } else {
            SendWrFields.datagram(request, handle, number, queueKey);
        }
    }

    /** Destroys the handle. In C this is {@code ibv_destroy_ah}. */
    @Override
    public void close() {
        resource.close();
    }

    private void destroy() {
        open = false;
        domain.queues.advanceEpoch();
        domain.queues.datagramQueues.forEach(queue -> queue.runEvenIfShut(() -> {})); // waits for a post in progress
        try {
            domain.device.checkDestroyed(NativeFunction.DESTROY_AH.call(handle));
        } catch (RuntimeException failure) {
            open = true;
            throw failure;
        }
    }

    /**
     * {@return the address of its {@code ibv_ah}, for a verb that this library lacks} <b>Using it after the close, or to
     * destroy the object, crashes the JVM.</b>
     */
    public long unsafeHandle() {
        resource.requireOpen();
        return handle;
    }

    @Override
    public String toString() {
        return resource.describe("to queue pair 0x" + Integer.toHexString(number) + " from " + domain.device);
    }
}
