package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.EventCall;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_cq;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.provider.Quirks;
import io.verbs4j.internal.provider.TimestampReader;
import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.LockWord;
import io.verbs4j.internal.runtime.QueueLock;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where the device reports finished requests. Thread-safe; polls from several threads take turns, unless it is
 * {@linkplain #confineTo confined}. In C this is {@code ibv_cq}.
 */
public final class CompletionQueue implements AutoCloseable {
    final Device device;
    final long handle;
    final ResourceNode resource;
    private final CqOptions options;
    private final @Nullable CompletionChannel channel;
    private final QueueLock lock = new QueueLock();
    private final CompletionReader reader;
    private final CompletionWait waiting;
    private volatile int capacity;
    private volatile boolean overflowed;
    private volatile @Nullable Runnable listener;

    /** The action of {@link #requestNotification}, which is made at its first call and then kept. */
    private volatile @Nullable Runnable arming;

    /** Set while a channel has handed the queue out and has left arming it until it is polled empty. */
    private volatile boolean armWhenEmpty;

    // Guarded by the resource's lock: the entries that its user asked for, and those that its queue pairs can fill too.
    private int requested;
    private long reserved;

    // Guarded by the queue's lock.
    private final CompletionBacklog backlog = new CompletionBacklog();
    private boolean pollsDirectly = true;
    private boolean readable = true;

    CompletionQueue(Device device, CqOptions options, @Nullable CompletionChannel channel) {
        this.device = device;
        this.options = options;
        this.channel = channel;
        requested = checkCapacity(options.capacity());
        handle = create();
        capacity = RawMemory.getInt(handle + ibv_cq.cqe$offset());
        reader = new CompletionReader(device, handle, options.timestamps());
        waiting = new CompletionWait(this, options, channel != null);
        resource = new ResourceNode(
                ResourceNode.Kind.COMPLETION_QUEUE,
                channel == null ? device.resource : channel.resource,
                this::destroy);
        device.events.remember(handle, this);
        lock.open();
    }

    private int checkCapacity(int entries) {
        return Arguments.inRange(
                "The completion queue's capacity on " + device,
                entries,
                1,
                device.attributes().maxCompletions());
    }

    private long create() {
        DeviceAttributes limits = device.attributes();
        int vector = Arguments.inRange(
                "The completion vector on " + device, options.vector(), 0, limits.completionVectors() - 1);
        if (options.solicitedOnly() && channel == null) {
            throw new IllegalArgumentException(
                    "Only a queue that sleeps can wait for solicited messages: create it from a CompletionChannel.");
        }
        if (options.solicitedOnly() && limits.srd().isPresent()) {
            throw Failures.lacking(device, "ibv_req_notify_cq", "solicited events");
        }
        if (options.timestamps() && limits.timestampMask() == 0) {
            throw Failures.lacking(device, "ibv_create_cq_ex", "completion timestamps");
        }
        long channelHandle = channel == null ? 0 : channel.handle;
        int entries = entriesFor(requested);
        String queue = "a completion queue of " + requested + " entries";
        return Failures.checkPinning(
                options.timestamps()
                        ? TimestampReader.createQueue(device.context, entries, channelHandle, vector)
                        : NativeFunction.CREATE_CQ.call(device.context, entries, 0, channelHandle, vector),
                queue,
                "The device refused " + queue + ": ask for fewer.");
    }

    private int entriesFor(int asked) {
        return (int) Math.min(
                Quirks.usualRounding(asked) + reserved, device.attributes().maxCompletions());
    }

    /** {@return how many completions the queue holds: at least what was asked for} In C this is {@code ibv_cq.cqe}. */
    public int capacity() {
        return capacity;
    }

    /**
     * Changes the capacity, and keeps the completions that the queue holds. Polls wait meanwhile. In C this is
     * {@code ibv_resize_cq}.
     *
     * @param entries as for {@link Device#createCompletionQueue(int)}
     * @throws UnsupportedVerbException if the device cannot resize a queue
     */
    public void resize(int entries) {
        checkCapacity(entries);
        resource.run(() -> {
            if (entries < requested) {
                prefetch(); // mlx5 overwrites the completions that a smaller queue has no room for
            }
            Failures.checkPinning(
                    resizeTo(entriesFor(entries)),
                    "a completion queue of " + entries + " entries",
                    "The device refused " + entries + " entries for this queue, which stays as it was.");
            requested = entries;
        });
    }

    private NativeResult resizeTo(int entries) {
        AtomicReference<NativeResult> result = new AtomicReference<>();
        betweenPolls(() -> {
            result.set(NativeFunction.RESIZE_CQ.call(handle, entries));
            reader.afterResize();
        });
        capacity = RawMemory.getInt(handle + ibv_cq.cqe$offset());
        return Objects.requireNonNull(result.get());
    }

    /**
     * Creates a buffer to poll into.
     *
     * @param capacity the most completions that one poll returns, from 1 to 256
     * @return the empty buffer
     */
    public Completions newBuffer(int capacity) {
        return new Completions(
                Arguments.inRange("A completion buffer's capacity", capacity, 1, CompletionReader.MAX_PER_POLL));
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
            int count = pollsDirectly ? reader.read(into, limit) : pollThroughBacklog(into);
            if (armWhenEmpty && count < limit) {
                armWhileLocked();
            }
            return count;
        } finally {
            held.leave();
        }
    }

    private int pollThroughBacklog(Completions into) {
        fillBacklog(into, into.capacity);
        int count = backlog.moveTo(into, options.timestamps());
        choosePath();
        return count;
    }

    private void fillBacklog(Completions scratch, long wanted) {
        boolean more = readable;
        while (more && backlog.size() < wanted) {
            int limit = (int) Math.min(scratch.capacity, wanted - backlog.size());
            more = reader.read(scratch, limit) == limit;
            backlog.addAll(scratch);
        }
    }

    private void choosePath() {
        pollsDirectly = readable && !backlog.isActive();
    }

    /** Moves what the device has reported into the backlog, and wakes the pollers. Returns the backlog's size. */
    int prefetch() {
        AtomicInteger waitingCompletions = new AtomicInteger();
        withBacklog(_ -> {
            fillBacklog(
                    new Completions(CompletionReader.MAX_PER_POLL), (long) backlog.size() + capacity + directEntries());
            waitingCompletions.set(backlog.size());
        });
        if (waitingCompletions.get() > 0) {
            waiting.notifier.raise();
            if (channel != null) {
                channel.signal(this);
            }
        }
        return waitingCompletions.get();
    }

    /** Runs the action between polls, unless the queue is closed. */
    void withBacklog(Consumer<CompletionBacklog> action) {
        lock.runExclusively(() -> {
            try {
                action.accept(backlog);
            } finally {
                choosePath();
            }
        });
    }

    /**
     * Waits for at least one completion. A {@linkplain CompletionChannel channel}'s queue sleeps until the device
     * interrupts; any other spins for 50 µs, then polls between pauses that grow to 1 ms. {@link CqOptions} changes those
     * times. No sleep holds a virtual thread's carrier. Closing the queue ends the wait with {@link IllegalStateException}.
     *
     * @param into the buffer to fill, whose earlier contents are dropped
     * @param timeout how long to wait
     * @return how many were taken: at least 1, or 0 after {@link #wakeUp()}
     * @throws CompletionTimeoutException if none arrived in time
     * @throws VerbsException if none can arrive, because the queue has overflowed or the device has gone
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public int await(Completions into, Duration timeout) throws InterruptedException {
        // Reading the clock costs more than a poll.
        int ready = poll(into);
        return ready > 0 ? ready : waiting.await(into, timeout);
    }

    /** Makes one {@link #await} return 0: one that is waiting now, or else the next that would wait. */
    public void wakeUp() {
        waiting.wakeUp();
    }

    /**
     * Sets what to run when the queue's {@linkplain #requestNotification notification} arrives, in place of any earlier
     * listener. It is for an event loop that sleeps in its own way on several queues.
     *
     * <p>The listener runs on the library's events thread, which every wait in the process depends on. So it must be
     * quick, as unparking a thread is, and must not call this library. It also runs when the device fails or the queue
     * overflows: on the thread that learns of it first, or in this call if that has happened already. It may run when
     * there is nothing to poll, and once more after the queue is closed. What it throws goes to its thread's uncaught
     * exception handler.
     *
     * @param listener what to run
     * @throws IllegalStateException if the queue is not from a {@link CompletionChannel}
     */
    public void onNotification(Runnable listener) {
        Objects.requireNonNull(listener, "listener");
        requireChannel();
        resource.requireOpen();
        this.listener = listener;
        if (overflowed || device.events.deviceHasFailed()) {
            tellListener();
        }
    }

    /**
     * Asks for one {@linkplain #onNotification notification}, at the next completion or, with
     * {@link CqOptions#solicitedOnly}, at the next solicited or failed one. A completion that is there already may bring
     * none, so poll once more before you sleep. Neither the request nor the notification allocates. In C this is
     * {@code ibv_req_notify_cq}.
     *
     * @throws IllegalStateException if the queue is not from a {@link CompletionChannel}
     */
    public void requestNotification() {
        Runnable action = arming;
        if (action == null) {
            requireChannel();
            MemorySegment function = resource.get(() -> ContextOps.requestNotification(device.context));
            action = () -> armWithoutAllocating(function);
            arming = action;
        }
        betweenPolls(action);
    }

    private void armWithoutAllocating(MemorySegment function) {
        armWhenEmpty = false;
        if (EventCall.call(function, handle, options.solicitedOnly() ? 1 : 0, 0, 0) != 0) {
            armWhileLocked(); // Arming twice does no harm, and this way captures errno.
        }
    }

    private void requireChannel() {
        if (channel == null) {
            throw new IllegalStateException(
                    "This completion queue has no channel to carry notifications: create it from a CompletionChannel.");
        }
    }

    void tellListener() {
        Runnable current = listener;
        try {
            if (current != null) {
                current.run();
            }
        } catch (RuntimeException failure) {
            // The caller has other queues to tell, whose events would not come again.
            Thread thread = Thread.currentThread();
            thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
        }
    }

    /** Has the waiters look again. */
    void notifyWaiters() {
        waiting.notifier.raise();
    }

    void noteOverflow() {
        overflowed = true;
        notifyWaiters();
        if (channel != null) {
            channel.reportOverflow(this);
        }
    }

    void requireWorking() {
        device.events.requireDeviceWorking();
        if (overflowed) {
            throw overflowFailure();
        }
    }

    VerbsException overflowFailure() {
        return new VerbsException(
                "ibv_poll_cq",
                Errno.EOVERFLOW,
                "A completion queue of " + capacity + " entries has overflowed, which fails it and its queue pairs."
                        + " Close those, and create a queue that holds the sum of their depths.");
    }

    void arm() {
        if (!armIfOpen()) {
            throw resource.closedError();
        }
    }

    boolean armIfOpen() {
        return lock.runExclusively(this::armWhileLocked);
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

    private void armWhileLocked() {
        armWhenEmpty = false;
        Failures.check(
                ContextOps.requestNotification(device.context, handle, options.solicitedOnly()),
                Failures.SEE_KERNEL_LOG);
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

    /** Returns whether it has anything that a direct queue pair could not complete on. */
    boolean needsProvider() {
        return channel != null || options.timestamps();
    }

    void expectProvider() {
        reader.expectProvider();
    }

    void expectStrays() {
        Objects.requireNonNull(reader.srd).mayHoldStrays = true;
    }

    boolean mayHoldStrays() {
        return Objects.requireNonNull(reader.srd).mayHoldStrays;
    }

    private long directEntries() {
        return Arrays.stream(reader.direct)
                .mapToLong(DirectCompletions::entries)
                .sum();
    }

    /** Returns a ring that has set room aside for a direct send queue. A new one is as large as all before it, so there are few. */
    DirectCompletions reserveDirect(int depth) {
        return resource.get(() -> {
            while (true) {
                for (DirectCompletions ring : reader.direct) {
                    if (ring.tryReserve(depth)) {
                        return ring;
                    }
                }
                DirectCompletions[] rings = Arrays.copyOf(reader.direct, reader.direct.length + 1);
                long ample = Math.clamp(
                        directEntries() - 1,
                        capacity,
                        Math.max(capacity, device.attributes().maxCompletions()));
                long wanted = Math.max(Quirks.usualRounding(depth), ample);
                rings[rings.length - 1] = new DirectCompletions(this, wanted);
                betweenPolls(() -> reader.direct = rings);
            }
        });
    }

    /** Runs a change of a ring between polls. It may move completions to the backlog. */
    void changeDirect(BiConsumer<CompletionReader, CompletionBacklog> change) {
        withBacklog(_ -> change.accept(reader, backlog));
    }

    void attach(int number, QpStatus status) {
        betweenPolls(() -> reader.queuePairs.add(number, status));
    }

    /**
     * If the provider still holds the queue pair, as after a destroy that failed with EIO, a poll could copy that one's
     * data to memory that has gone. The device is gone then too, so the queue is read no more.
     */
    void detach(int number, QpStatus status, boolean providerFreedIt) {
        betweenPolls(() -> {
            reader.queuePairs.remove(number, status);
            readable &= providerFreedIt;
            choosePath();
        });
        forgetMarkersOf(status);
    }

    /** Soft-RoCE keeps the completions of a queue pair that is reset or destroyed, so its markers may be there yet. */
    void forgetMarkersOf(QpStatus status) {
        AtomicBoolean expected = new AtomicBoolean();
        withBacklog(_ -> expected.set(backlog.expectsMarkersOf(status)));
        if (expected.get()) {
            prefetch();
            withBacklog(_ -> backlog.forgetMarkersOf(status));
        }
    }

    /**
     * Changes the room set aside for queue pairs that are deeper than {@link Quirks#usualRounding}, as ConnectX-3's small
     * ones are. A device that cannot resize a queue leaves it as it is.
     */
    void reserve(long entries) {
        if (entries != 0) {
            resource.run(() -> {
                reserved += entries;
                if (entries > 0 && entriesFor(requested) > capacity) {
                    resizeTo(entriesFor(requested));
                }
            });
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
        lock.shut();
        try {
            for (int left = reader.direct.length; left > 0; left--) {
                reader.direct[left - 1].destroy();
                reader.direct = Arrays.copyOf(reader.direct, left - 1);
            }
            device.events.forgetWhile(handle, () -> device.checkDestroyed(NativeFunction.DESTROY_CQ.call(handle)));
        } catch (RuntimeException failure) {
            lock.open();
            throw failure;
        }
        reader.free();
        if (channel != null) {
            channel.forget(this);
        }
        notifyWaiters();
    }

    /**
     * {@return the address of its {@code ibv_cq}, for a verb that this library lacks} <b>Using it after the close, or to
     * destroy the object, crashes the JVM.</b>
     */
    public long unsafeHandle() {
        resource.requireOpen();
        return handle;
    }

    @Override
    public String toString() {
        return resource.describe("of " + capacity + " entries on " + device);
    }
}
