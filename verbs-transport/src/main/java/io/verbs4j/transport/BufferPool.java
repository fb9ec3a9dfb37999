package io.verbs4j.transport;

import io.verbs4j.transport.internal.concurrent.SpinLock;
import io.verbs4j.transport.internal.driver.Driver;
import io.verbs4j.transport.internal.driver.Waits;
import io.verbs4j.transport.internal.memory.Block;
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
    /** Buffers come back on engines, so that must never wait for a thread that is parked. */
    private final Semaphore free;

    private final SpinLock lock = new SpinLock();

    /** The buffers that have come back, the latest first, since it is likeliest to be in the CPU's cache. */
    private final Deque<Integer> returned = new ArrayDeque<>();

    private int neverUsedFrom;
    private boolean closed;
    private volatile boolean zeroes = true;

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
     * Stops zeroing the buffers that it hands out, which saves a pass over each. <b>A buffer then has the bytes of its last user,
     * and a peer sees those that you send or grant without overwriting them.</b>
     *
     * @return this pool
     */
    public BufferPool exposeOldContents() {
        zeroes = false;
        return this;
    }

    /**
     * Takes a buffer, and waits for one if all are in use. The wait holds no virtual thread's carrier.
     *
     * @param timeout how long to wait
     * @return a buffer, which the caller closes. It has zeros, unless the pool {@linkplain #exposeOldContents exposes old contents}
     * @throws TransportException if none came back in time
     * @throws IllegalStateException if the pool is closed
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public Buffer take(Duration timeout) throws InterruptedException {
        if (!free.tryAcquire() && !awaitFree(TimeUnit.NANOSECONDS.convert(timeout))) {
            throw new TransportException(
                    TransportException.Reason.TIMED_OUT,
                    "All " + count
                            + " buffers of the pool stayed in use. Close each one that you take, or make the pool larger.");
        }
        int index;
        boolean used;
        lock.lock();
        try {
            if (closed) {
                free.release(); // This wakes the next waiter.
                throw new IllegalStateException("The pool is closed, directly or by closing its transport.");
            }
            used = !returned.isEmpty();
            index = used ? returned.pop() : neverUsedFrom++;
        } finally {
            lock.unlock();
        }
        Block block = new Block(memory, index * stride(), bufferSize, () -> giveBack(index));
        try {
            if (used && zeroes) {
                memory.zero(block.offset, bufferSize);
            }
        } catch (RuntimeException failure) {
            block.release();
            throw failure;
        }
        return new Buffer(transport, block);
    }

    private boolean awaitFree(long nanos) throws InterruptedException {
        Driver driver = transport.platform.drivers().getFirst();
        long start = driver.now();
        Waits.prepare(driver, () -> free.availablePermits() > 0, nanos);
        return free.tryAcquire(nanos - (driver.now() - start), TimeUnit.NANOSECONDS);
    }

    /** {@return how many buffers could be taken now} */
    public int available() {
        lock.lock();
        try {
            return unused();
        } finally {
            lock.unlock();
        }
    }

    private int unused() {
        return returned.size() + count - neverUsedFrom;
    }

    /** Hands out no more buffers. The memory is freed once those in use have come back, or when the transport closes. */
    @Override
    public void close() {
        transport.forget(this);
        lock.run(() -> {
            if (!closed) {
                closed = true;
                free.release();
                freeIfDone();
            }
        });
    }

    private void giveBack(int index) {
        lock.run(() -> {
            returned.push(index);
            free.release();
            freeIfDone();
        });
    }

    private void freeIfDone() {
        if (closed && unused() == count) {
            transport.free(memory);
        }
    }

    @Override
    public String toString() {
        return "pool of " + count + " buffers of " + bufferSize + " bytes";
    }
}
