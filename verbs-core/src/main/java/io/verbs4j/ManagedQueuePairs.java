package io.verbs4j;

import io.verbs4j.internal.ffi.NativeLibrary;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_context;
import io.verbs4j.internal.ibverbs.ibv_device;
import io.verbs4j.internal.ibverbs.ibv_qp_attr;
import io.verbs4j.internal.runtime.CmBridge;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.LongToIntFunction;

/** Lets verbs-cm connect our queue pairs, on our own device contexts, with the attributes that rdma_cm works out. */
final class ManagedQueuePairs extends CmBridge<Device, ProtectionDomain, QpOptions, RcQueuePair, QpState> {
    @Override
    public RcQueuePair createQueuePair(ProtectionDomain domain, QpOptions options) {
        return domain.createRcQueuePair(options.managed());
    }

    @Override
    public String deviceName(long context) {
        long device = RawMemory.getLong(context + ibv_context.device$offset());
        return RawMemory.getString(device + ibv_device.name$offset());
    }

    @Override
    public Terms terms(RcQueuePair queuePair) {
        QpStateMachine stateMachine = queuePair.stateMachine;
        QpOptions options = stateMachine.options();
        return new Terms(
                stateMachine.incomingReads(),
                stateMachine.outgoingReads(),
                options.retryCount,
                options.receiverRetryCount,
                options.sharedReceives != null);
    }

    @Override
    public void advance(RcQueuePair queuePair, QpState to, LongToIntFunction describe) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.qp_state(attributes, to.code);
            // Outside the queue pair's lock, since it takes the connection manager's.
            int mask = describe.applyAsInt(attributes.address());
            queuePair.step(to, () -> queuePair.stateMachine.asManaged(to, attributes, mask));
        }
    }

    @Override
    public void onStop(RcQueuePair queuePair, Runnable action) {
        queuePair.domain.device.events.watch();
        queuePair.status.onStop(action);
    }

    @Override
    public boolean isInUse(Device device) {
        return device.resource.hasChildren();
    }

    @Override
    public VerbsException failure(NativeResult result, String cure) {
        return Failures.of(result, cure);
    }

    @Override
    public void load(NativeLibrary library, String cure) {
        Failures.load(library, cure);
    }
}
