package io.verbs4j.internal.runtime;

import io.verbs4j.internal.ffi.NativeLibrary;
import io.verbs4j.internal.ffi.NativeResult;
import java.util.Objects;
import java.util.function.LongToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What verbs-cm needs from verbs-core beyond its public API. The API's types are parameters here, so that this package
 * does not depend on the one that uses it.
 *
 * @param <V> the device
 * @param <D> the protection domain
 * @param <O> a queue pair's options
 * @param <Q> a reliable queue pair
 * @param <S> a queue pair's state
 */
public abstract class CmBridge<V, D, O, Q, S> {
    private static volatile @Nullable CmBridge<?, ?, ?, ?, ?> instance;

    /** What rdma_cm tells the peer about a queue pair. */
    public record Terms(int incomingReads, int outgoingReads, int retryCount, int receiverRetryCount, boolean shared) {}

    /** The API's {@code Device} calls this as its class is initialised. */
    public static void install(CmBridge<?, ?, ?, ?, ?> bridge) {
        instance = bridge;
    }

    public static CmBridge<?, ?, ?, ?, ?> installed() {
        return Objects.requireNonNull(instance);
    }

    /** Creates a queue pair whose path rdma_cm will give. */
    public abstract Q createQueuePair(D domain, O options);

    public abstract String deviceName(long context);

    public abstract Terms terms(Q queuePair);

    /** Takes one step. The function fills the {@code ibv_qp_attr} at the given address, and returns its mask. */
    public abstract void advance(Q queuePair, S to, LongToIntFunction describe);

    /**
     * Runs the action, which must not block, when the queue pair fails or is stopped, reset or closed. It may run more
     * than once.
     */
    public abstract void onStop(Q queuePair, Runnable action);

    /** Returns whether anything that was created from the device is open. */
    public abstract boolean isInUse(V device);

    /** Makes the API's exception for a failed call. */
    public abstract RuntimeException failure(NativeResult result, String cure);

    /** Loads a library, or says which packages have it. */
    public abstract void load(NativeLibrary library, String cure);
}
