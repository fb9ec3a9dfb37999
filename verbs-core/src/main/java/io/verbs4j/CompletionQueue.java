package io.verbs4j;

import io.verbs4j.internal.ffi.DataCall;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_cq;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.provider.Quirks;
import io.verbs4j.internal.provider.WorkCompletions;
import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.Deadline;
import io.verbs4j.internal.runtime.LockWord;
import io.verbs4j.internal.runtime.Notifier;
import io.verbs4j.internal.runtime.QpCounterTable;
import io.verbs4j.internal.runtime.QpCounters;
import io.verbs4j.internal.runtime.QueueLock;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Where the device reports finished requests. Thread-safe; polls from several threads take turns, unless it is
 * {@linkplain #confineTo confined}. In C this is {@code ibv_cq}.
 */
public final class CompletionQueue implements AutoCloseable {
    private static final int MAX_PER_POLL = 256;
    private static final long SPIN_NANOS = 50_000;
    private static final long LONGEST_PAUSE_NANOS = 1_000_000;

    final Device device;
    final long handle;
    final ResourceNode resource;
    final Notifier notifier = new Notifier();

    private final @Nullable CompletionChannel channel;
    private final QueueLock lock = new QueueLock();
    private final MemorySegment pollCq;
    private final boolean critical;
    private final boolean usual;
    private final WorkCompletions polled = new WorkCompletions(MAX_PER_POLL);
    private final QpCounterTable counterTable = new QpCounterTable();
    private volatile int capacity;
    /** The entries that its queue pairs can fill. Guarded by the device's lock. */
    private long needed;
    /** Set while a channel has handed the queue out and has left arming it until it is polled empty. */
    private volatile boolean armWhenEmpty;

    CompletionQueue(Device device, int requested, @Nullable CompletionChannel channel) {
        this.device = device;
        this.channel = channel;
        int most = device.attributes().maxCompletions();
        Arguments.inRange("The completion queue's capacity on " + device, requested, 1, most);
        String queue = "a completion queue of " + requested + " entries";
        needed = Quirks.usualRounding(requested);
        handle = Failures.checkPinning(
                NativeFunction.CREATE_CQ.call(
                        device.context, Math.min(needed, most), 0, channel == null ? 0 : channel.handle, 0),
                queue,
                "The device refused " + queue + ": ask for fewer.");
        capacity = RawMemory.getInt(handle + ibv_cq.cqe$offset());
        pollCq = ContextOps.pollCq(device.context);
        critical = device.criticalCalls;
        usual = critical && DataCall.offerPoll(pollCq);
        resource = new ResourceNode(
                ResourceNode.Kind.COMPLETION_QUEUE,
                channel == null ? device.resource : channel.resource,
                this::destroy);
        device.events.remember(handle, this);
        lock.open();
    }

    /** {@return how many completions the queue holds: at least what was asked for} In C this is {@code ibv_cq.cqe}. */
    public int capacity() {
        return capacity;
    }

    /**
     * Creates a buffer to poll into.
     *
     * @param capacity the most completions that one poll returns, from 1 to 256
     * @return the empty buffer
     */
    public Completions newBuffer(int capacity) {
        return new Completions(Arguments.inRange("A completion buffer's capacity", capacity, 1, MAX_PER_POLL));
    }

    /**
     * Lets only one thread poll, which spares each poll an atomic instruction. Polling from another thread then throws
     * {@link WrongThreadException}. Everything else, closing included, still works from any thread, and so does this
     * method, to hand the queue on.
     *
     * @param thread the thread that will poll
     */
    public void confineTo(Thread thread) {
        Objects.requireNonNull(thread, "thread");
        resource.run(() -> lock.confineTo(thread));
    }

    /**
     * Takes the completions that are ready, without waiting or allocating. In C this is {@code ibv_poll_cq}.
     *
     * @param into the buffer to fill, whose earlier contents are dropped
     * @return how many were taken, perhaps 0
     */
    public int poll(Completions into) {
        int limit = into.capacity;
        LockWord held = enter();
        try {
            int count = usual
                    ? DataCall.poll(handle, limit, polled.address())
                    : DataCall.call(critical, pollCq, handle, limit, polled.address());
            if (count < 0) {
                into.reset(0);
                throw new VerbsException(
                        "ibv_poll_cq", 0, "ibv_poll_cq failed with " + count + ". " + Failures.SEE_KERNEL_LOG);
            }
            for (int index = 0; index < count; index++) {
                take(index, into);
            }
            into.reset(count);
            if (armWhenEmpty && count < limit) {
                requestNotification();
            }
            return count;
        } finally {
            held.leave();
            Reference.reachabilityFence(polled);
        }
    }

    private void take(int index, Completions into) {
        int status = polled.status(index);
        int queuePair = polled.queuePair(index);
        if (status != WorkCompletions.SUCCESS) {
            into.set(index, polled.id(index), status, queuePair, polled.vendorError(index));
            return;
        }
        int opcode = polled.opcode(index);
        into.set(index, polled.id(index), status, queuePair, opcode);
        if ((opcode & WorkCompletions.RECEIVED) != 0) {
            into.setReceived(index, polled);
            QpCounters counters = counterTable.find(queuePair);
            if (counters != null) { // some providers keep the completions of a destroyed queue pair
                counters.receives().notePolled();
            }
        }
    }

    /**
     * Waits for at least one completion. A {@linkplain CompletionChannel channel}'s queue sleeps until the device
     * interrupts; any other spins for 50 µs, then polls between pauses that grow to 1 ms. Neither holds a virtual
     * thread's carrier. Closing the queue ends the wait with {@link IllegalStateException}.
     *
     * @param into the buffer to fill, whose earlier contents are dropped
     * @param timeout how long to wait
     * @return how many were taken, at least 1
     * @throws CompletionTimeoutException if none arrived in time
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public int await(Completions into, Duration timeout) throws InterruptedException {
        // Reading the clock costs more than a poll.
        int ready = poll(into);
        if (ready > 0) {
            return ready;
        }
        return channel == null ? pollUntil(into, timeout) : sleepUntil(into, timeout);
    }

    private int sleepUntil(Completions into, Duration timeout) throws InterruptedException {
        return notifier.await(Deadline.after(timeout), () -> {
                    int count = poll(into);
                    if (count == 0) {
                        arm();
                        count = poll(into); // one that came before arming raises no event
                    }
                    return count == 0 ? Optional.empty() : Optional.of(count);
                })
                .orElseThrow(() -> new CompletionTimeoutException(timeout));
    }

    private void arm() {
        if (!armIfOpen()) {
            throw resource.closedError();
        }
    }

    boolean armIfOpen() {
        return lock.runExclusively(this::requestNotification);
    }

    /**
     * Makes sure of an event for the next completion after those that the queue holds, and returns false if it is
     * closed. A device that would report those again is armed only once they are polled.
     */
    boolean armForLaterCompletions() {
        return device.attributes().quirks.armingReportsUnpolled()
                ? lock.runExclusively(() -> armWhenEmpty = true)
                : armIfOpen();
    }

    /** For a caller that waits again without having polled the queue empty. */
    void armIfStillDue() {
        if (armWhenEmpty) {
            armIfOpen();
        }
    }

    private void requestNotification() {
        armWhenEmpty = false;
        Failures.check(ContextOps.requestNotification(device.context, handle), Failures.SEE_KERNEL_LOG);
    }

    private int pollUntil(Completions into, Duration timeout) throws InterruptedException {
        long limit = TimeUnit.NANOSECONDS.convert(timeout);
        long start = System.nanoTime();
        while (true) {
            int count = poll(into);
            if (count > 0) {
                return count;
            }
            if (Thread.interrupted()) {
                throw new InterruptedException("Interrupted while waiting for a completion.");
            }
            long waited = System.nanoTime() - start;
            if (waited >= limit) {
                throw new CompletionTimeoutException(timeout);
            }
            if (waited >= SPIN_NANOS) {
                LockSupport.parkNanos(Math.min(limit - waited, Math.min(waited / 4, LONGEST_PAUSE_NANOS)));
            }
        }
    }

    /**
     * Destroys the queue. In C this is {@code ibv_destroy_cq}.
     *
     * @throws IllegalStateException if a queue pair still uses it; the queue then stays open
     */
    @Override
    public void close() {
        resource.close();
    }

    void attach(QpCounters counters) {
        betweenPolls(() -> counterTable.add(counters));
    }

    void detach(QpCounters counters) {
        betweenPolls(() -> counterTable.remove(counters));
    }

    /**
     * Changes the room set aside for queue pairs that are deeper than {@link Quirks#usualRounding}, as ConnectX-3's
     * small ones are. A device that cannot resize a queue leaves it as it is. The caller holds the device's lock.
     */
    void reserve(long entries) {
        needed += entries;
        long wanted = Math.min(needed, device.attributes().maxCompletions());
        if (entries > 0 && wanted > capacity) {
            betweenPolls(() -> NativeFunction.RESIZE_CQ.call(handle, wanted));
            capacity = RawMemory.getInt(handle + ibv_cq.cqe$offset());
        }
    }

    void betweenPolls(Runnable action) {
        if (!lock.runExclusively(action)) {
            throw resource.closedError();
        }
    }

    private LockWord enter() {
        LockWord held = lock.enter();
        if (held == null) {
            throw resource.closedError();
        }
        return held;
    }

    private void destroy() {
        if (counterTable.size() > 0) {
            throw new IllegalStateException("The completion queue is still used by " + counterTable.size()
                    + " queue pair(s): close those first.");
        }
        lock.shut();
        NativeResult result = NativeFunction.DESTROY_CQ.call(handle);
        if (result.failed()) {
            lock.open();
            throw Failures.of(result, Failures.SEE_KERNEL_LOG);
        }
        device.events.forget(handle);
        if (channel != null) {
            channel.forget(this);
        }
        notifier.raise();
    }
}
