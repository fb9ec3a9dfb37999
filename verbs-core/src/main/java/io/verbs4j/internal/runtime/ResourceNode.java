package io.verbs4j.internal.runtime;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A resource's node in its device's tree, which decides the order of closing and keeps a resource open while it is used.
 *
 * <p>Each node has a read-write lock, taken from the device downwards. Using a resource shares the locks of its
 * ancestors, so a slow driver call holds up only the closing of those, and other uses of that one resource. A resource
 * that can have children shares its own lock too, so that its children are created in parallel.
 */
public final class ResourceNode {
    /** Siblings close in this order, users before what they use. */
    public enum Kind {
        MEMORY_WINDOW("memory window", false),
        QUEUE_PAIR("queue pair", false),
        SHARED_RECEIVE_QUEUE("shared receive queue", false),
        ADDRESS_HANDLE("address handle", false),
        MEMORY_REGION("memory region", false),
        PROTECTION_DOMAIN("protection domain", true),
        COMPLETION_QUEUE("completion queue", false),
        COMPLETION_CHANNEL("completion channel", true),
        DEVICE("device", true);

        private final String noun;
        private final boolean hasChildren;

        Kind(String noun, boolean hasChildren) {
            this.noun = noun;
            this.hasChildren = hasChildren;
        }
    }

    private static final Map<Kind, AtomicLong> OPEN = new EnumMap<>(Kind.class);

    static {
        for (Kind kind : Kind.values()) {
            OPEN.put(kind, new AtomicLong());
        }
    }

    private final Kind kind;
    private final @Nullable ResourceNode parent;
    private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
    private final Runnable destructor;
    private final Set<ResourceNode> children;
    private final AtomicInteger users = new AtomicInteger();
    private volatile boolean closed;

    public ResourceNode(Kind kind, @Nullable ResourceNode parent, Runnable destructor) {
        this.kind = kind;
        this.parent = parent;
        this.destructor = destructor;
        children = kind.hasChildren ? Collections.synchronizedSet(new LinkedHashSet<>()) : Set.of();
        if (parent != null) {
            parent.children.add(this);
        }
        counter(kind).incrementAndGet();
    }

    /** Returns how many resources of a kind this process has open. */
    public static long countOpen(Kind kind) {
        return counter(kind).get();
    }

    private static AtomicLong counter(Kind kind) {
        return Objects.requireNonNull(OPEN.get(kind));
    }

    /** Runs an action while the resource cannot be closed. Children are created only inside one. */
    public <T> T get(Supplier<T> action) {
        Lock own = kind.hasChildren ? lock.readLock() : lock.writeLock();
        acquire(own);
        try {
            requireOpen();
            return action.get();
        } finally {
            release(own);
        }
    }

    public void run(Runnable action) {
        get(() -> {
            action.run();
            return this;
        });
    }

    private void acquire(Lock own) {
        if (parent != null) {
            parent.acquire(parent.lock.readLock());
        }
        own.lock();
    }

    private void release(Lock own) {
        own.unlock();
        if (parent != null) {
            parent.release(parent.lock.readLock());
        }
    }

    /** Keeps the resource from being closed until the queue pair that uses it calls {@link #removeUser}. */
    public void addUser() {
        run(users::incrementAndGet);
    }

    public void removeUser() {
        users.decrementAndGet();
    }

    public boolean isOpen() {
        return !closed;
    }

    public boolean hasChildren() {
        return !children.isEmpty();
    }

    /** Returns a resource's {@code toString()}. */
    public String describe(String details) {
        return kind.noun + " " + details + (closed ? " (closed)" : "");
    }

    /** Finishes creating the resource, leaving nothing behind if that fails. */
    public void closeIfFails(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    public void requireOpen() {
        if (closed) {
            throw closedError();
        }
    }

    public IllegalStateException closedError() {
        return new IllegalStateException("The " + kind.noun + " is closed, directly or by closing its parent.");
    }

    /** Closes the children, then the resource. Whatever fails stays open, with its ancestors, for another try. */
    public void close() {
        acquire(lock.writeLock());
        try {
            if (closed) {
                return;
            }
            if (users.get() > 0) {
                throw new IllegalStateException(
                        "The " + kind.noun + " is still used by " + users + " queue pair(s): close those first.");
            }
            closeChildren();
            destructor.run();
            closed = true;
            counter(kind).decrementAndGet();
            if (parent != null) {
                parent.children.remove(this);
            }
        } finally {
            release(lock.writeLock());
        }
    }

    private void closeChildren() {
        RuntimeException firstFailure = null;
        List<ResourceNode> remaining = new ArrayList<>(children);
        for (Kind turn : Kind.values()) {
            for (ResourceNode child : remaining) {
                try {
                    if (child.kind == turn) {
                        child.close();
                    }
                } catch (RuntimeException failure) {
                    if (firstFailure == null) {
                        firstFailure = failure;
                    } else {
                        firstFailure.addSuppressed(failure);
                    }
                }
            }
        }
        if (firstFailure != null) {
            throw firstFailure;
        }
    }
}
