package io.verbs4j.internal;

import io.verbs4j.Device;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.QpState;
import io.verbs4j.RcQueuePair;
import io.verbs4j.VerbsException;
import java.lang.invoke.MethodHandles;
import java.util.Objects;
import java.util.function.LongToIntFunction;
import org.jspecify.annotations.Nullable;

/** What verbs-cm needs from verbs-core beyond its public API. */
public abstract class CmBridge {
    private static volatile @Nullable CmBridge instance;

    /** What rdma_cm tells the peer about a queue pair. */
    public record Terms(int incomingReads, int outgoingReads, int retryCount, int receiverRetryCount, boolean shared) {}

    public static void install(CmBridge bridge) {
        instance = bridge;
    }

    public static CmBridge get() {
        try {
            MethodHandles.lookup().ensureInitialized(Device.class);
        } catch (IllegalAccessException impossible) {
            throw new LinkageError("Device", impossible);
        }
        return Objects.requireNonNull(instance);
    }

    /** Creates a queue pair whose path rdma_cm will give. */
    public abstract RcQueuePair createQueuePair(ProtectionDomain domain, QpOptions options);

    public abstract String deviceName(long context);

    public abstract Terms terms(RcQueuePair queuePair);

    /** Takes one step. The function fills the {@code ibv_qp_attr} at the given address, and returns its mask. */
    public abstract void advance(RcQueuePair queuePair, QpState to, LongToIntFunction describe);

    public abstract VerbsException failure(Outcome outcome, String cure);

    /** Loads a library, or says which packages have it. */
    public abstract void load(NativeLibrary library, String cure);
}
