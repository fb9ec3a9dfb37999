package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_comp_channel;
import io.verbs4j.internal.runtime.Deadline;
import io.verbs4j.internal.runtime.EpollRegistration;
import io.verbs4j.internal.runtime.EventDescriptor;
import io.verbs4j.internal.runtime.HandleMap;
import io.verbs4j.internal.runtime.Notifier;
import io.verbs4j.internal.runtime.ResourceNode;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.WeakHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Carries the device's interrupts for any number of completion queues, so that waiting costs no CPU. Waking takes an
 * interrupt and two thread switches, where polling takes none. Thread-safe. In C this is {@code ibv_comp_channel}.
 *
 * <p>Wait on one queue with {@link CompletionQueue#await}, or on all with {@link #await}:
 *
 * {@snippet :
 * CompletionQueue queue = channel.await(timeout);
 * while (queue.poll(done) > 0) {
 *     handle(done);
 * }
 * }
 */
public final class CompletionChannel implements AutoCloseable {
    final long handle;
    final ResourceNode resource;

    private final Device device;
    private final EpollRegistration registration;
    private final Notifier notifier = new Notifier();

    // The events thread takes this lock, so no holder may wait for a resource's.
    private final ReentrantLock lock = new ReentrantLock();
    private final HandleMap<CompletionQueue> queues = new HandleMap<>();
    private final SequencedSet<CompletionQueue> ready = new LinkedHashSet<>();
    /** The queue that each thread was given last. The keys are weak, so a thread that has ended is forgotten. */
    private final Map<Thread, CompletionQueue> handedOut = new WeakHashMap<>();

    /** The queues that have overflowed, and that no waiter has been told of. */
    private final SequencedSet<CompletionQueue> overflowed = new LinkedHashSet<>();

    /** Where {@code ibv_get_cq_event} leaves its two pointers; 0 until the first event. */
    private long answer;

    private boolean closed;
    private boolean wakeUp;
    private @Nullable EventDescriptor readiness;

    CompletionChannel(Device device) {
        this.device = device;
        device.events.watch();
        NativeResult created = NativeFunction.CREATE_COMP_CHANNEL.call(device.context);
        if (created.failed()) {
            throw Failures.ofDescriptor(created);
        }
        handle = created.value();
        try {
            int descriptor = RawMemory.getInt(handle + ibv_comp_channel.fd$offset());
            registration = new EpollRegistration(descriptor, this::takeEvents, Failures::ofDescriptor);
        } catch (RuntimeException failure) {
            NativeFunction.DESTROY_COMP_CHANNEL.call(handle);
            throw failure;
        }
        resource = new ResourceNode(ResourceNode.Kind.COMPLETION_CHANNEL, device.resource, this::destroy);
        device.events.remember(handle, this);
    }

    /**
     * Creates a completion queue, as {@link Device#createCompletionQueue(int)} does, that reports to this channel. In C this
     * is {@code ibv_create_cq}.
     *
     * @param capacity from 1 to {@link DeviceAttributes#maxCompletions()}
     * @return the queue, which closes with the channel
     */
    public CompletionQueue createCompletionQueue(int capacity) {
        return createCompletionQueue(CqOptions.ofCapacity(capacity));
    }

    /**
     * Creates a completion queue that reports to this channel. In C this is {@code ibv_create_cq}.
     *
     * @param options its capacity, its vector and how to wait on it
     * @return the queue, which closes with the channel
     */
    public CompletionQueue createCompletionQueue(CqOptions options) {
        return resource.get(() -> {
            CompletionQueue queue = new CompletionQueue(device, options, this);
            locked(() -> queues.put(queue.handle, queue));
            queue.resource.closeIfFails(queue::armIfOpen);
            return queue;
        });
    }

    /**
     * Waits until one of the channel's queues has got a completion. Poll that queue until it is empty, which it may be
     * already: it is returned again only for a later completion. The wait holds no virtual thread's carrier, and
     * closing the channel ends it with {@link IllegalStateException}. In C this is {@code ibv_req_notify_cq} and
     * {@code ibv_get_cq_event}.
     *
     * @param timeout how long to wait
     * @return the queue
     * @throws CompletionTimeoutException if none had one in time
     * @throws VerbsException if the device has gone, or one of the queues has overflowed
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public CompletionQueue await(Duration timeout) throws InterruptedException {
        Optional<CompletionQueue> queue = next(timeout, false);
        if (queue.isEmpty()) {
            locked(() -> queues.values().forEach(CompletionQueue::requireWorking));
        }
        return queue.orElseThrow(() -> new CompletionTimeoutException(timeout));
    }

    /**
     * Waits as {@link #await} does, for an event loop. In C this is {@code ibv_req_notify_cq} and {@code ibv_get_cq_event}.
     *
     * @param timeout how long to wait; zero only looks
     * @return the queue; empty if time ran out, or after {@link #wakeUp()}
     * @throws VerbsException if the device has gone, and once for each queue that overflows
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public Optional<CompletionQueue> next(Duration timeout) throws InterruptedException {
        return next(timeout, true);
    }

    /** Makes one {@link #next} return nothing: one that is waiting now, or else the first that would wait. */
    public void wakeUp() {
        locked(() -> wakeUp = true);
        notifyWaiters();
    }

    /**
     * {@return a file descriptor for your own {@code epoll}, which is readable when {@link #next} has something to tell}
     * Then call that with a timeout of zero until it returns nothing. Do not read or close the descriptor, which is an
     * eventfd that closes with the channel. In C this is {@code ibv_comp_channel.fd}.
     */
    public int descriptor() {
        lock.lock();
        try {
            requireOpen();
            if (readiness == null) {
                readiness = EventDescriptor.open(Failures::ofDescriptor);
                if (!ready.isEmpty() || !overflowed.isEmpty() || wakeUp) {
                    readiness.raise();
                }
            }
            return readiness.number();
        } finally {
            lock.unlock();
        }
    }

    private Optional<CompletionQueue> next(Duration timeout, boolean wakes) throws InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        locked(() -> {
            CompletionQueue previous = handedOut.remove(Thread.currentThread());
            if (previous != null) {
                previous.armIfStillDue();
            }
        });
        while (true) {
            long seen = notifier.generation();
            lock.lock();
            try {
                Optional<CompletionQueue> queue = takeReady();
                if (queue.isPresent() || (wakes && takeWakeUp()) || deadline.nanosLeft() == 0) {
                    return queue;
                }
            } finally {
                lock.unlock();
            }
            notifier.awaitChange(seen, deadline.nanosLeft());
        }
    }

    private boolean takeWakeUp() {
        boolean due = wakeUp;
        wakeUp = false;
        return due;
    }

    private Optional<CompletionQueue> takeReady() {
        requireOpen();
        while (!ready.isEmpty()) {
            CompletionQueue queue = ready.removeFirst();
            if (queue.armForLaterCompletions()) {
                handedOut.put(Thread.currentThread(), queue);
                return Optional.of(queue);
            }
        }
        device.events.requireDeviceWorking();
        if (!overflowed.isEmpty()) {
            throw overflowed.removeFirst().overflowFailure();
        }
        if (readiness != null) {
            readiness.lower();
        }
        return Optional.empty();
    }

    private void requireOpen() {
        if (closed) {
            throw resource.closedError();
        }
    }

    /** Tells the waiters that a queue has something to poll. */
    void signal(CompletionQueue queue) {
        lock.lock();
        try {
            if (queues.get(queue.handle) == queue) {
                ready.add(queue);
                notifyWaiters();
            }
        } finally {
            lock.unlock();
        }
    }

    void reportOverflow(CompletionQueue queue) {
        locked(() -> overflowed.add(queue));
        notifyWaiters();
    }

    /** Has the waiters look again. */
    void notifyWaiters() {
        lock.lock();
        try {
            if (readiness != null && !closed) {
                readiness.raiseWithoutAllocating();
            }
        } finally {
            lock.unlock();
        }
        notifier.raise();
    }

    /** This and what it calls use no lambda, since a notification must allocate nothing. */
    private void takeEvents() {
        for (CompletionQueue queue = takeEvent(); queue != null; queue = takeEvent()) {
            queue.tellListener();
        }
    }

    /** Returns the next open queue that has an event, after waking its waiters, or null if there is none. */
    private @Nullable CompletionQueue takeEvent() {
        lock.lock();
        try {
            if (answer == 0 && !closed) {
                answer = RawMemory.allocate(2 * Long.BYTES).address();
            }
            while (!closed
                    && NativeFunction.GET_CQ_EVENT.callWithoutErrno(handle, answer, answer + Long.BYTES, 0) == 0) {
                long source = RawMemory.getLong(answer);
                // Destroying a queue waits for this.
                NativeFunction.ACK_CQ_EVENTS.callWithoutErrno(source, 1, 0, 0);
                CompletionQueue queue = queues.get(source);
                if (queue != null) {
                    queue.notifyWaiters();
                    signal(queue);
                    return queue;
                }
            }
            return null;
        } finally {
            lock.unlock();
        }
    }

    void forget(CompletionQueue queue) {
        locked(() -> {
            if (queues.get(queue.handle) == queue) {
                queues.remove(queue.handle);
            }
            ready.remove(queue);
            overflowed.remove(queue);
        });
    }

    /**
     * Closes the channel's queues, then the channel. In C this is {@code ibv_destroy_comp_channel}.
     *
     * @throws IllegalStateException if a queue pair still uses one of them; that queue and the channel then stay open
     */
    @Override
    public void close() {
        resource.close();
    }

    private void destroy() {
        locked(() -> {
            closed = true;
            RawMemory.free(answer);
            answer = 0;
            if (readiness != null) {
                readiness.close();
            }
        });
        registration.close();
        int descriptor = RawMemory.getInt(handle + ibv_comp_channel.fd$offset());
        device.events.forgetWhile(handle, () -> {
            // It fails only while libibverbs counts queues that it could not destroy, since their device has gone.
            if (NativeFunction.DESTROY_COMP_CHANNEL.call(handle).failed()) {
                NativeFunction.CLOSE.call(descriptor);
            }
        });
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

    /**
     * {@return the address of its {@code ibv_comp_channel}, for a verb that this library lacks} <b>Using it after the close, or to
     * destroy the object, crashes the JVM.</b>
     */
    public long unsafeHandle() {
        resource.requireOpen();
        return handle;
    }

    @Override
    public String toString() {
        return resource.describe("of " + device);
    }
}
