package io.verbs4j;

import io.verbs4j.internal.NativeFunction;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.provider.SendWrFields;

/**
 * Where a datagram goes: one queue pair of one peer. Any {@link UdQueuePair} on the same protection domain and port may
 * use it. Keep it open until the sends that name it complete. Thread-safe.
 */
public final class AddressHandle implements AutoCloseable {
    final ProtectionDomain domain;

    private final long handle;
    private final int number;
    private final int queueKey;
    private final Lifetime lifetime;
    private volatile boolean open = true;

    AddressHandle(ProtectionDomain domain, long handle, int number, int queueKey) {
        this.domain = domain;
        this.handle = handle;
        this.number = number;
        this.queueKey = queueKey;
        lifetime = new Lifetime(Lifetime.Kind.ADDRESS_HANDLE, domain.lifetime, this::destroy);
    }

    /** The caller holds the lock of one of the domain's queues. */
    void address(long request) {
        if (!open) {
            throw WorkQueue.closed("address handle");
        }
        SendWrFields.datagram(request, handle, number, queueKey);
    }

    /** Destroys the handle. */
    @Override
    public void close() {
        lifetime.close();
    }

    private void destroy() {
        open = false;
        domain.awaitPostsInProgress();
        Outcome outcome = NativeFunction.DESTROY_AH.call(handle);
        if (outcome.failed()) {
            open = true;
            throw Failures.of(outcome, Failures.SEE_KERNEL_LOG);
        }
    }
}
