package io.verbs4j.transport.internal.concurrent;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** A queue for any threads, which allocates only when it grows. Finding it empty takes no lock. */
public final class Mailbox<T> {
    private final SpinLock lock = new SpinLock();
    private final ArrayDeque<T> items = new ArrayDeque<>();
    private volatile int size;

    public void add(T item) {
        lock.lock();
        try {
            items.add(item);
            size = items.size();
        } finally {
            lock.unlock();
        }
    }

    public @Nullable T poll() {
        if (size == 0) {
            return null;
        }
        lock.lock();
        try {
            T item = items.poll();
            size = items.size();
            return item;
        } finally {
            lock.unlock();
        }
    }

    public int size() {
        return size;
    }
}
