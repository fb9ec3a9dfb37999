package io.verbs4j.internal.runtime;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A resource's node in its device's tree, which decides the order of closing. One lock per device orders the whole control path. */
public final class ResourceNode {
    /** Siblings close in this order, users before what they use. */
    public enum Kind {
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
    private final @Nullable ResourceNode parent;
    private final ReentrantLock lock;
    private final Runnable destructor;
    private final Set<ResourceNode> children = new LinkedHashSet<>();
    private boolean closed;

    public ResourceNode(Kind kind, @Nullable ResourceNode parent, Runnable destructor) {
        this.kind = kind;
        this.parent = parent;
        this.lock = parent == null ? new ReentrantLock() : parent.lock;
        this.destructor = destructor;
        if (parent != null) {
            parent.children.add(this);
        }
    }

    /** Runs an action while the resource cannot be closed. Children are created only inside one. */
    public <T> T get(Supplier<T> action) {
        lock.lock();
        try {
            requireOpen();
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    public void run(Runnable action) {
        lock.lock();
        try {
            requireOpen();
            action.run();
        } finally {
            lock.unlock();
        }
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

    /** The caller holds the lock. */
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
