package io.verbs4j.transport;

import io.verbs4j.transport.internal.nic.Memory;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;

/** A fixed number of equal buffers, in one piece of registered memory. Thread-safe. */
public final class BufferPool implements AutoCloseable {
    private static final int CACHE_LINE = 64;

    private final Transport transport;
    private final Memory memory;
    private final long bufferSize;
    private final int count;
    /** Buffers come back under other locks, so that must never wait for a thread that is parked. */
    private final Semaphore free;

    /** The buffers that have come back, the latest first, since it is likeliest to be in the CPU's cache. */
    private final Deque<Integer> returned = new ArrayDeque<>();

    private int neverUsedFrom;
    private boolean closed;

    BufferPool(Transport transport, long bufferSize, int count, LongFunction<Memory> allocator) {
        if (bufferSize < 1 || count < 1 || count == Integer.MAX_VALUE || bufferSize > (1L << 50) / count) {
            throw new IllegalArgumentException("A pool cannot have " + count + " buffers of " + bufferSize
                    + " bytes. Both must be positive, and fit into memory.");
        }
        this.transport = transport;
        this.bufferSize = bufferSize;
        this.count = count;
        free = new Semaphore(count);
        memory = allocator.apply(stride() * count);
    }

    private long stride() {
        return Math.ceilDiv(bufferSize, CACHE_LINE) * CACHE_LINE;
    }

    /**
     * Takes a buffer, and waits for one if all are in use. The wait holds no virtual thread's carrier.
     *
     * @param timeout how long to wait
     * @return a buffer of zeros, which the caller closes
     * @throws TransportException if none came back in time
     * @throws IllegalStateException if the pool is closed
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public Buffer take(Duration timeout) throws InterruptedException {
        if (!free.tryAcquire() && !free.tryAcquire(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS)) {
            throw new TransportException(
                    TransportException.Reason.TIMED_OUT,
                    "All " + count
                            + " buffers of the pool stayed in use. Close each one that you take, or make the pool larger.");
        }
        int index;
        boolean used;
        synchronized (this) {
            if (closed) {
                free.release(); // This wakes the next waiter.
                throw new IllegalStateException("The pool is closed, directly or by closing its transport.");
            }
            used = !returned.isEmpty();
            index = used ? returned.pop() : neverUsedFrom++;
        }
        if (used) {
            memory.zero(index * stride(), bufferSize);
        }
        return new Buffer(transport, memory, index * stride(), bufferSize, () -> giveBack(index));
    }

    /** {@return how many buffers could be taken now} */
    public synchronized int available() {
        return returned.size() + count - neverUsedFrom;
    }

    /** Hands out no more buffers. The memory is freed once those in use have come back, or when the transport closes. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            free.release();
            freeIfDone();
        }
    }

    private synchronized void giveBack(int index) {
        returned.push(index);
        free.release();
        freeIfDone();
    }

    private void freeIfDone() {
        if (closed && available() == count) {
            transport.forget(this);
            Thread.startVirtualThread(memory::close);
        }
    }

    @Override
    public String toString() {
        return "pool of " + count + " buffers of " + bufferSize + " bytes";
    }
}
