package io.verbs4j;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A resource's place in its device's tree. One lock per device orders the whole control path. */
final class Lifetime {
    /** Siblings close in this order, users before what they use. */
    enum Kind {
        MEMORY_WINDOW("memory window"),
        QUEUE_PAIR("queue pair"),
        SHARED_RECEIVE_QUEUE("shared receive queue"),
        ADDRESS_HANDLE("address handle"),
        MEMORY_REGION("memory region"),
        PROTECTION_DOMAIN("protection domain"),
        COMPLETION_QUEUE("completion queue"),
        COMPLETION_CHANNEL("completion channel"),
        DEVICE("device");

        private final String noun;

        Kind(String noun) {
            this.noun = noun;
        }
    }

    private final Kind kind;
    private final @Nullable Lifetime parent;
    private final ReentrantLock lock;
    private final Runnable destructor;
    private final Set<Lifetime> children = new LinkedHashSet<>();
    private boolean closed;

    Lifetime(Kind kind, @Nullable Lifetime parent, Runnable destructor) {
        this.kind = kind;
        this.parent = parent;
        this.lock = parent == null ? new ReentrantLock() : parent.lock;
        this.destructor = destructor;
        if (parent != null) {
            parent.children.add(this);
        }
    }

    /** Runs an action while the resource cannot be closed. Children are created only inside one. */
    <T> T get(Supplier<T> action) {
        lock.lock();
        try {
            requireOpen();
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    void run(Runnable action) {
        lock.lock();
        try {
            requireOpen();
            action.run();
        } finally {
            lock.unlock();
        }
    }

    /** Finishes creating the resource, leaving nothing behind if that fails. */
    void closeIfFails(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    /** The caller holds the lock. */
    void requireOpen() {
        if (closed) {
            throw closedError();
        }
    }

    IllegalStateException closedError() {
        return new IllegalStateException("The " + kind.noun + " is closed, directly or by closing its parent.");
    }

    /** Closes the children, then the resource. Whatever fails stays open, with its ancestors, for another try. */
    void close() {
        lock.lock();
        try {
            if (closed) {
                return;
            }
            closeChildren();
            destructor.run();
            closed = true;
            if (parent != null) {
                parent.children.remove(this);
            }
        } finally {
            lock.unlock();
        }
    }

    private void closeChildren() {
        RuntimeException firstFailure = null;
        List<Lifetime> remaining = new ArrayList<>(children);
        for (Kind turn : Kind.values()) {
            for (Lifetime child : remaining) {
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
