package io.verbs4j.internal.runtime;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** A condition variable that wakes threads which wait for something to change. Waiting holds no virtual thread's carrier. */
public final class Notifier {
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition raised = lock.newCondition();
    private final AtomicLong generation = new AtomicLong();

    public void raise() {
        lock.lock();
        try {
            generation.incrementAndGet();
            raised.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Returns a number that each raise changes. Read it before looking at what you wait for. */
    public long generation() {
        return generation.get();
    }

    /** Sleeps until the generation is no longer the one seen, or for so long. */
    public void awaitChange(long seen, long nanos) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            long left = nanos;
            while (generation.get() == seen && left > 0) {
                left = raised.awaitNanos(left);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Makes the attempt now and after each raise, until it gives a result. Empty once the deadline passes. */
    public <T> Optional<T> await(Deadline deadline, Supplier<Optional<T>> attempt) throws InterruptedException {
        while (true) {
            long seen = generation.get();
            Optional<T> result = attempt.get();
            long left = deadline.nanosLeft();
            if (result.isPresent() || left == 0) {
                return result;
            }
            awaitChange(seen, left);
        }
    }
}
