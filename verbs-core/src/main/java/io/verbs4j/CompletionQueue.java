package io.verbs4j;

import io.verbs4j.internal.ContextOps;
import io.verbs4j.internal.NativeFunction;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.RawMemory;
import io.verbs4j.internal.WorkCompletions;
import io.verbs4j.internal.ibverbs.ibv_cq;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Where the device reports finished requests. Thread-safe; polls from several threads take turns. */
public final class CompletionQueue implements AutoCloseable {
    private static final int MAX_PER_POLL = 256;
    private static final long SPIN_NANOS = 50_000;
    private static final long LONGEST_PAUSE_NANOS = 1_000_000;

    final Device device;
    final long handle;
    final Lifetime lifetime;

    private final int capacity;
    private final Gate gate = new Gate();
    private final MemorySegment pollCq;
    private final boolean critical;
    private final WorkCompletions polled = new WorkCompletions(MAX_PER_POLL);
    private final LedgerTable ledgers = new LedgerTable();

    CompletionQueue(Device device, int requested) {
        this.device = device;
        String queue = "a completion queue of " + requested + " entries";
        handle = Failures.checkPinning(
                NativeFunction.CREATE_CQ.call(device.context, requested, 0, 0, 0),
                queue,
                "The device refused " + queue + ": ask for fewer.");
        capacity = RawMemory.getInt(handle + ibv_cq.cqe$offset());
        pollCq = ContextOps.pollCq(device.context);
        critical = device.criticalCalls;
        lifetime = new Lifetime(Lifetime.Kind.COMPLETION_QUEUE, device.lifetime, this::destroy);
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
                int status = polled.status(index);
                int queuePair = polled.queuePair(index);
                into.set(index, polled.id(index), status, queuePair, polled.vendorError(index));
                if (status != WorkCompletions.SUCCESS || polled.opcode(index) == WorkCompletions.READ) {
                    settle(queuePair, status);
                }
            }
            into.reset(count);
            return count;
        } finally {
            gate.leave();
            Reference.reachabilityFence(polled);
        }
    }

    private void settle(int queuePair, int status) {
        ReadLedger ledger = ledgers.find(queuePair);
        if (ledger == null) {
            return; // some providers keep the completions of a destroyed queue pair
        }
        if (status == WorkCompletions.SUCCESS) {
            ledger.notePolled();
        } else {
            ledger.end();
        }
    }

    /**
     * Waits for at least one completion. It spins for 50 µs, then polls between pauses that grow to 1 ms and hold no
     * virtual thread's carrier. Closing the queue ends the wait with {@link IllegalStateException}.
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
        return ready > 0 ? ready : pollUntil(into, timeout);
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

    void attach(ReadLedger ledger) {
        enter();
        try {
            ledgers.add(ledger);
        } finally {
            gate.leave();
        }
    }

    void detach(ReadLedger ledger) {
        enter();
        try {
            ledgers.remove(ledger);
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
    }
}
