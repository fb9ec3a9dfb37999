package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_comp_channel;
import io.verbs4j.internal.runtime.Deadline;
import io.verbs4j.internal.runtime.EpollRegistration;
import io.verbs4j.internal.runtime.Notifier;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.locks.ReentrantLock;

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

    // The events thread takes this lock, and must never wait for the device's.
    private final ReentrantLock lock = new ReentrantLock();
    private final Map<Long, CompletionQueue> queues = new HashMap<>();
    private final Set<CompletionQueue> ready = new LinkedHashSet<>();
    /** The queue that each thread was given last. The keys are weak, so a thread that has ended is forgotten. */
    private final Map<Thread, CompletionQueue> handedOut = new WeakHashMap<>();

    private boolean closed;

    CompletionChannel(Device device) {
        this.device = device;
        NativeResult created = NativeFunction.CREATE_COMP_CHANNEL.call(device.context);
        if (created.failed()) {
            throw Failures.ofDescriptor(created);
        }
        handle = created.value();
        try {
            int descriptor = RawMemory.getInt(handle + ibv_comp_channel.fd$offset());
            registration = new EpollRegistration(descriptor, () -> locked(this::takeEvents), Failures::ofDescriptor);
        } catch (RuntimeException failure) {
            NativeFunction.DESTROY_COMP_CHANNEL.call(handle);
            throw failure;
        }
        resource = new ResourceNode(ResourceNode.Kind.COMPLETION_CHANNEL, device.resource, this::destroy);
    }

    /**
     * Creates a completion queue, as {@link Device#createCompletionQueue} does, that reports to this channel. In C this
     * is {@code ibv_create_cq}.
     *
     * @param capacity from 1 to {@link DeviceAttributes#maxCompletions()}
     * @return the queue, which closes with the channel
     */
    public CompletionQueue createCompletionQueue(int capacity) {
        return resource.get(() -> {
            CompletionQueue queue = new CompletionQueue(device, capacity, this);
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
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public CompletionQueue await(Duration timeout) throws InterruptedException {
        locked(() -> {
            CompletionQueue previous = handedOut.remove(Thread.currentThread());
            if (previous != null) {
                previous.armIfStillDue();
            }
        });
        return notifier.await(Deadline.after(timeout), this::takeReady)
                .orElseThrow(() -> new CompletionTimeoutException(timeout));
    }

    private Optional<CompletionQueue> takeReady() {
        lock.lock();
        try {
            if (closed) {
                throw resource.closedError();
            }
            for (Iterator<CompletionQueue> candidates = ready.iterator(); candidates.hasNext(); ) {
                CompletionQueue queue = candidates.next();
                candidates.remove();
                if (queue.armForLaterCompletions()) {
                    handedOut.put(Thread.currentThread(), queue);
                    return Optional.of(queue);
                }
            }
            return Optional.empty();
        } finally {
            lock.unlock();
        }
    }

    private void takeEvents() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocate(JAVA_LONG, 2);
            while (!closed
                    && !NativeFunction.GET_CQ_EVENT
                            .call(handle, answer.address(), answer.address() + Long.BYTES)
                            .failed()) {
                long source = answer.get(JAVA_LONG, 0);
                // Destroying a queue waits for this.
                NativeFunction.ACK_CQ_EVENTS.call(source, 1);
                CompletionQueue queue = queues.get(source);
                if (queue != null) {
                    ready.add(queue);
                    queue.notifier.raise();
                    notifier.raise();
                }
            }
        }
    }

    void forget(CompletionQueue queue) {
        locked(() -> {
            queues.remove(queue.handle);
            ready.remove(queue);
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
            registration.close();
            // It fails only while it has queues, and those are closed.
            NativeFunction.DESTROY_COMP_CHANNEL.call(handle);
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
}
