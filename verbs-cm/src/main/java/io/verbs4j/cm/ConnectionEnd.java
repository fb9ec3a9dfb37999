package io.verbs4j.cm;

import io.verbs4j.RcQueuePair;
import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.internal.runtime.Deadline;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Ends an established connection when its identifier or its queue pair does, stops the other of the two, and says why. */
final class ConnectionEnd {
    private static final Executor THREAD =
            task -> Thread.ofVirtual().name("verbs4j-disconnect").start(task);

    private final CmId id;
    private final Resources resources;
    private final AtomicBoolean begun = new AtomicBoolean();
    private final CompletableFuture<Disconnection> outcome = new CompletableFuture<>();

    ConnectionEnd(CmId id, Resources resources) {
        this.id = id;
        this.resources = resources;
    }

    void watch(RcQueuePair queuePair) {
        id.onEnd(() -> begin(queuePair, id.end() == null ? Disconnection.Reason.LOCAL : Disconnection.Reason.PEER));
        Core.BRIDGE.onStop(queuePair, () -> begin(queuePair, Disconnection.Reason.LOCAL));
    }

    /** The callers hold locks, and may be the events thread or a poller. */
    private void begin(RcQueuePair queuePair, Disconnection.Reason unlessFailed) {
        if (begun.compareAndSet(false, true)) {
            THREAD.execute(() -> finish(queuePair, unlessFailed));
        }
    }

    private void finish(RcQueuePair queuePair, Disconnection.Reason unlessFailed) {
        Disconnection found = new Disconnection(unlessFailed, Optional.empty());
        try {
            // The peer's notice may overtake the failed completion that led to it.
            found = explain(queuePair).orElse(found);
        } finally {
            resources.stop();
            id.disconnect();
            outcome.complete(found);
        }
    }

    private Optional<Disconnection> explain(RcQueuePair queuePair) {
        CmEvent event = id.end();
        if (event != null && event.type == rdmacm_h.RDMA_CM_EVENT_DEVICE_REMOVAL()) {
            return Optional.of(new Disconnection(
                    Disconnection.Reason.DEVICE_FAILED,
                    Optional.of(event.toFailure(CmFunction.GET_EVENT.symbol.name, id.peer))));
        }
        return queuePair
                .failure()
                .map(cause -> new Disconnection(
                        queuePair.domain().device().hasFailed()
                                ? Disconnection.Reason.DEVICE_FAILED
                                : Disconnection.Reason.QUEUE_PAIR_FAILED,
                        Optional.of(cause)));
    }

    boolean hasBegun() {
        return begun.get();
    }

    /** Empty if the connection has not ended in time. */
    Optional<Disconnection> await(Deadline deadline) throws InterruptedException {
        try {
            return Optional.of(outcome.get(deadline.nanosLeft(), TimeUnit.NANOSECONDS));
        } catch (TimeoutException | ExecutionException notYet) {
            return Optional.empty();
        }
    }

    Optional<Disconnection> now() {
        return outcome.isDone() ? Optional.of(outcome.resultNow()) : Optional.empty();
    }

    /** The action's exceptions reach the handler of uncaught ones, where a future would hide them. */
    void then(Consumer<Disconnection> action) {
        ClassLoader callers = Thread.currentThread().getContextClassLoader();
        CompletableFuture<?> _ = outcome.thenAccept(end -> THREAD.execute(() -> {
            Thread.currentThread().setContextClassLoader(callers);
            action.accept(end);
        }));
    }
}
