package io.verbs4j;

import io.verbs4j.internal.provider.EfaQueues;
import io.verbs4j.internal.provider.WorkCompletions;
import io.verbs4j.internal.runtime.InFlightCounter;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What polls and the device's events have shown of one queue pair. Nothing here blocks, so any lock may be held. */
final class QpStatus {
    final ProtectionDomain domain;
    final InFlightCounter receives;
    final @Nullable EfaQueues srd;
    private final int number;
    private final boolean flushEndsReceives;
    private final long receiveQueue;
    private final AtomicReference<@Nullable VerbsException> cause = new AtomicReference<>();
    private volatile boolean stopped;
    private volatile boolean flushExpected;
    private volatile boolean flushedUnasked;
    private volatile @Nullable Runnable onStop;

    /** Whether the device has said that the queue pair takes no more receives from its shared queue. */
    volatile boolean tookLastSharedReceive;

    /** A queue pair that draws on a shared queue has no receives of its own, and only counts those that are polled. */
    QpStatus(
            ProtectionDomain domain,
            int number,
            Transport transport,
            CompletionQueue receiveCompletions,
            @Nullable InFlightCounter ownReceives,
            @Nullable EfaQueues srd) {
        this.srd = srd;
        this.domain = domain;
        this.number = number;
        receives = ownReceives == null ? new InFlightCounter() : ownReceives;
        flushEndsReceives = transport == Transport.RC && ownReceives != null;
        receiveQueue = receiveCompletions.handle;
    }

    /** The caller holds the lock of the completion queue that has this handle. */
    void noteFailedCompletion(long completionQueue, int status, long id, int vendorError) {
        if (srd != null && !CompletionStatus.of(status).isLocal()) {
            return; // Only that request has failed.
        }
        if (status != WorkCompletions.FLUSHED) {
            fail(new FailedCompletionException(status, id, number, vendorError, domain.hasDeviceMemory, srd != null));
            return;
        }
        // A reliable queue pair flushes only once both its queues have stopped, so no data follows on this queue.
        if (flushEndsReceives && completionQueue == receiveQueue) {
            receives.noteFlushing();
        }
        if (!flushExpected) {
            flushedUnasked = true;
        }
        stop();
    }

    /** Call it before this program stops, resets or destroys the queue pair. */
    void expectFlush() {
        flushExpected = true;
    }

    void fail(VerbsException failure) {
        cause.compareAndSet(null, failure);
        stop();
    }

    void stop() {
        if (!stopped) {
            stopped = true;
            announce();
        }
    }

    void onStop(Runnable action) {
        onStop = action;
        announce();
    }

    private void announce() {
        Runnable action = onStop;
        if (stopped && action != null) {
            action.run();
        }
    }

    boolean knowsCause() {
        return cause.get() != null;
    }

    /** Not every driver raises an event for a peer's bad request, so a flush may be all that there is to see. */
    Optional<VerbsException> failure() {
        return Optional.ofNullable(cause.get())
                .or(() -> flushedUnasked
                        ? Optional.of(
                                new VerbsException(
                                        "ibv_poll_cq",
                                        0,
                                        "Queue pair 0x" + Integer.toHexString(number)
                                                + " is flushing its requests, and the device has given no reason. Most often the peer has sent a bad request: see its log."))
                        : Optional.empty());
    }

    /** For a queue pair that was reset. */
    void clear() {
        cause.set(null);
        stopped = false;
        flushExpected = false;
        flushedUnasked = false;
        tookLastSharedReceive = false;
    }
}
