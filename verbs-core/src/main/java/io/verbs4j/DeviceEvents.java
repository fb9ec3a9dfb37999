package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_async_event;
import io.verbs4j.internal.ibverbs.ibv_context;
import io.verbs4j.internal.runtime.Deadline;
import io.verbs4j.internal.runtime.EpollRegistration;
import io.verbs4j.internal.runtime.Notifier;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A device's asynchronous events. Once anything depends on them, the events thread reads each as it comes, acknowledges
 * it, tells the resources that it concerns, and keeps a copy for {@link Device#awaitEvent}.
 */
final class DeviceEvents {
    /** Beyond this many events that nobody has asked for, the oldest is dropped. */
    private static final int MOST_KEPT = 65_536;

    private static final int POLLIN = 1;

    private record Source(Object resource, Set<DeviceEvent> kept) {}

    private final Device device;
    private final Notifier notifier = new Notifier();

    /** The events thread takes this lock, so no holder may wait for a resource's. */
    private final ReentrantLock lock = new ReentrantLock();

    private final Map<Long, Source> sources = new HashMap<>();
    private final SequencedMap<DeviceEvent, Set<DeviceEvent>> kept = new LinkedHashMap<>();
    private volatile @Nullable EpollRegistration registration;
    private volatile boolean deviceFailed;
    private boolean closed;

    /** The address of a {@code struct pollfd} for the events' descriptor; 0 until it is needed. */
    private long pollRequest;

    DeviceEvents(Device device) {
        this.device = device;
    }

    void remember(long handle, Object resource) {
        locked(() -> sources.put(handle, new Source(resource, new HashSet<>())));
    }

    /**
     * Runs the action that destroys a resource, and drops its events as the kernel does. Nothing names the resource
     * meanwhile, since another may get its handle at once.
     */
    void forgetWhile(long handle, Runnable destroy) {
        Source source;
        lock.lock();
        try {
            source = Objects.requireNonNull(sources.remove(handle));
        } finally {
            lock.unlock();
        }
        try {
            destroy.run();
        } catch (RuntimeException failure) {
            locked(() -> sources.put(handle, source));
            throw failure;
        }
        locked(() -> source.kept().forEach(kept::remove));
    }

    /** Has the events thread read the events from now on. */
    void watch() {
        if (registration == null) {
            locked(() -> {
                if (registration == null && !closed) {
                    int descriptor = RawMemory.getInt(device.context + ibv_context.async_fd$offset());
                    registration = new EpollRegistration(descriptor, this::collect, Failures::ofDescriptor);
                }
            });
        }
    }

    /** On return, every event that the kernel had at the call has had its effect. */
    void collect() {
        watch();
        locked(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment event = ibv_async_event.allocate(arena);
                while (!closed && read(event)) {
                    dispatch(event);
                }
            }
        });
    }

    /** Does what {@link #collect} does, and allocates nothing if there is no event. */
    void collectIfAny() {
        if (registration == null) {
            collect(); // A program that asks only once need not link another shape of downcall.
            return;
        }
        lock.lock();
        try {
            if (closed) {
                return;
            }
            if (pollRequest == 0) {
                pollRequest = RawMemory.allocate(Long.BYTES).address();
                RawMemory.setInt(pollRequest, RawMemory.getInt(device.context + ibv_context.async_fd$offset()));
                RawMemory.setInt(pollRequest + Integer.BYTES, POLLIN);
            }
            if (NativeFunction.POLL.callWithoutErrno(pollRequest, 1, 0, 0) != 0) {
                collect();
            }
        } finally {
            lock.unlock();
        }
    }

    private boolean read(MemorySegment event) {
        NativeResult result = NativeFunction.GET_ASYNC_EVENT.call(device.context, event.address());
        if (result.errno() == Errno.EIO) {
            noteDeviceFailure();
        } else if (!result.failed()) {
            NativeFunction.ACK_ASYNC_EVENT.call(event.address());
        }
        return !result.failed();
    }

    private void dispatch(MemorySegment raw) {
        Source source = sources.get(DeviceEvent.handleIn(raw));
        DeviceEvent event = new DeviceEvent(raw, source == null ? null : source.resource());
        if (event.concernsResource() && source == null) {
            return;
        }
        keep(event, source == null ? new HashSet<>() : source.kept());
        switch (event.type()) {
            case DEVICE_FAILED -> noteDeviceFailure();
            case COMPLETION_QUEUE_FAILED -> event.completionQueue().ifPresent(this::noteOverflow);
            case LAST_SHARED_RECEIVE ->
                event.queuePair().ifPresent(queuePair -> queuePair.status.tookLastSharedReceive = true);
            case QUEUE_PAIR_FAILED -> fail(event, "It failed without a request to blame: see the kernel log.");
            case PEER_REQUEST_INVALID ->
                fail(
                        event,
                        "The peer sent a request that it does not allow: check its remote access, its outstanding reads and the size of its receives.");
            case PEER_ACCESS_DENIED ->
                fail(
                        event,
                        "The peer named memory that it has no access to: check that the region is still open, covers the whole range and grants that access.");
            default -> {}
        }
    }

    private void keep(DeviceEvent event, Set<DeviceEvent> ofItsSource) {
        if (kept.size() == MOST_KEPT) {
            takeOldest();
        }
        ofItsSource.add(event);
        kept.put(event, ofItsSource);
        notifier.raise();
    }

    private DeviceEvent takeOldest() {
        Map.Entry<DeviceEvent, Set<DeviceEvent>> oldest = kept.pollFirstEntry();
        oldest.getValue().remove(oldest.getKey());
        return oldest.getKey();
    }

    private static void fail(DeviceEvent event, String cure) {
        event.queuePair()
                .ifPresent(queuePair -> queuePair.status.fail(new VerbsException(
                        "ibv_get_async_event",
                        0,
                        "Queue pair 0x" + Integer.toHexString(queuePair.number()) + " has failed with " + event + ". "
                                + cure)));
    }

    private void noteOverflow(CompletionQueue queue) {
        VerbsException failure = queue.overflowFailure();
        queue.noteOverflow();
        for (Source source : sources.values()) {
            if (source.resource() instanceof QueuePair queuePair && queuePair.completionQueues.contains(queue)) {
                queuePair.status.fail(failure);
            }
        }
        queue.tellListener();
    }

    void noteDeviceFailure() {
        locked(() -> {
            if (deviceFailed) {
                return;
            }
            deviceFailed = true;
            VerbsException failure = deviceFailure();
            for (Source source : sources.values()) {
                if (source.resource() instanceof QueuePair queuePair) {
                    queuePair.status.fail(failure);
                } else if (source.resource() instanceof CompletionQueue queue) {
                    queue.notifyWaiters();
                } else if (source.resource() instanceof CompletionChannel channel) {
                    channel.notifyWaiters();
                }
            }
            // The listeners come last, so that whoever they wake finds every queue pair failed.
            for (Source source : sources.values()) {
                if (source.resource() instanceof CompletionQueue queue) {
                    queue.tellListener();
                }
            }
            notifier.raise();
        });
    }

    boolean deviceHasFailed() {
        return deviceFailed;
    }

    void requireDeviceWorking() {
        if (deviceFailed) {
            throw deviceFailure();
        }
    }

    private VerbsException deviceFailure() {
        return new VerbsException("ibv_get_async_event", Errno.EIO, device + " has failed. " + Failures.DEVICE_GONE);
    }

    Optional<DeviceEvent> await(Duration timeout) throws InterruptedException {
        if (timeout.isZero()) {
            return take(); // A program may look often, so that allocates nothing.
        }
        return notifier.await(Deadline.after(timeout), this::take);
    }

    private Optional<DeviceEvent> take() {
        lock.lock();
        try {
            if (closed) {
                throw device.resource.closedError();
            }
            collectIfAny();
            if (kept.isEmpty()) {
                requireDeviceWorking();
                return Optional.empty();
            }
            return Optional.of(takeOldest());
        } finally {
            lock.unlock();
        }
    }

    void close() {
        locked(() -> {
            closed = true;
            if (pollRequest != 0) {
                RawMemory.free(pollRequest);
                pollRequest = 0;
            }
        });
        EpollRegistration watching = registration;
        if (watching != null) {
            watching.close();
        }
        notifier.raise();
    }

    private void locked(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }
}
