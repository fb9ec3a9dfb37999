package io.verbs4j;

import io.verbs4j.internal.ContextOps;
import io.verbs4j.internal.Deadline;
import io.verbs4j.internal.NativeFunction;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.RawMemory;
import io.verbs4j.internal.Signal;
import io.verbs4j.internal.WorkCompletions;
import io.verbs4j.internal.ibverbs.ibv_cq;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Where the device reports finished requests. Thread-safe; polls from several threads take turns. */
public final class CompletionQueue implements AutoCloseable {
    private static final int MAX_PER_POLL = 256;
    private static final long SPIN_NANOS = 50_000;
    private static final long LONGEST_PAUSE_NANOS = 1_000_000;

    final Device device;
    final long handle;
    final Lifetime lifetime;
    final Signal woken = new Signal();

    private final @Nullable CompletionChannel channel;
    private final int capacity;
    private final Gate gate = new Gate();
    private final MemorySegment pollCq;
    private final boolean critical;
    private final WorkCompletions polled = new WorkCompletions(MAX_PER_POLL);
    private final LedgerTable ledgers = new LedgerTable();

    CompletionQueue(Device device, int requested, @Nullable CompletionChannel channel) {
        this.device = device;
        this.channel = channel;
        int most = device.attributes().maxCompletions();
        Arguments.inRange("The completion queue's capacity on " + device, requested, 1, most);
        String queue = "a completion queue of " + requested + " entries";
        handle = Failures.checkPinning(
                NativeFunction.CREATE_CQ.call(device.context, requested, 0, channel == null ? 0 : channel.handle, 0),
                queue,
                "The device refused " + queue + ": ask for fewer.");
        capacity = RawMemory.getInt(handle + ibv_cq.cqe$offset());
        pollCq = ContextOps.pollCq(device.context);
        critical = device.criticalCalls;
        lifetime = new Lifetime(
                Lifetime.Kind.COMPLETION_QUEUE, channel == null ? device.lifetime : channel.lifetime, this::destroy);
        device.events.remember(handle, this);
        gate.open();
    }

    /** {@return how many completions the queue holds: at least what was asked for} */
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
     * Takes the completions that are ready, without waiting or allocating.
     *
     * @param into the buffer to fill, whose earlier contents are dropped
     * @return how many were taken, perhaps 0
     */
    public int poll(Completions into) {
        int limit = into.capacity;
        enter();
        try {
            int count = polled.poll(critical, pollCq, handle, limit);
            if (count < 0) {
                into.reset(0);
                throw new VerbsException(
                        "ibv_poll_cq", 0, "ibv_poll_cq failed with " + count + ". " + Failures.SEE_KERNEL_LOG);
            }
            for (int index = 0; index < count; index++) {
                take(index, into);
            }
            into.reset(count);
            return count;
        } finally {
            gate.leave();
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
        boolean received = (opcode & WorkCompletions.RECEIVED) != 0;
        if (received) {
            into.setReceived(index, polled);
        }
        if (received || WorkCompletions.fetched(opcode)) {
            Ledger ledger = ledgers.find(queuePair);
            if (ledger != null) { // some providers keep the completions of a destroyed queue pair
                (received ? ledger.receives() : ledger.fetches()).notePolled();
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
        return woken.await(Deadline.after(timeout), () -> {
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
            throw lifetime.closedError();
        }
    }

    boolean armIfOpen() {
        if (!gate.enter()) {
            return false;
        }
        try {
            Failures.check(ContextOps.requestNotification(device.context, handle), Failures.SEE_KERNEL_LOG);
            return true;
        } finally {
            gate.leave();
        }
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
     * Destroys the queue.
     *
     * @throws IllegalStateException if a queue pair still uses it; the queue then stays open
     */
    @Override
    public void close() {
        lifetime.close();
    }

    void attach(Ledger ledger) {
        betweenPolls(() -> ledgers.add(ledger));
    }

    void detach(Ledger ledger) {
        betweenPolls(() -> ledgers.remove(ledger));
    }

    void betweenPolls(Runnable action) {
        enter();
        try {
            action.run();
        } finally {
            gate.leave();
        }
    }

    private void enter() {
        if (!gate.enter()) {
            throw lifetime.closedError();
        }
    }

    private void destroy() {
        if (ledgers.size() > 0) {
            throw new IllegalStateException(
                    "The completion queue is still used by " + ledgers.size() + " queue pair(s): close those first.");
        }
        gate.shut();
        Outcome outcome = NativeFunction.DESTROY_CQ.call(handle);
        if (outcome.failed()) {
            gate.open();
            throw Failures.of(outcome, Failures.SEE_KERNEL_LOG);
        }
        device.events.forget(handle);
        if (channel != null) {
            channel.forget(this);
        }
        woken.raise();
    }
}
