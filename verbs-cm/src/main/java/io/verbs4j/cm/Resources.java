package io.verbs4j.cm;

import io.verbs4j.CompletionChannel;
import io.verbs4j.CompletionQueue;
import io.verbs4j.Device;
import io.verbs4j.Port;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.RcQueuePair;
import io.verbs4j.VerbsException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The verbs objects that a connection has created. */
final class Resources {
    final Port port;

    private final Consumer<RcQueuePair> toInit;
    private final ReentrantLock lock = new ReentrantLock();
    private final List<Runnable> closers = new ArrayList<>();

    private volatile @Nullable RcQueuePair queuePair;
    private boolean closed;

    Resources(Port port, Consumer<RcQueuePair> toInit) {
        this.port = port;
        this.toInit = toInit;
    }

    RcQueuePair queuePair() {
        lock.lock();
        try {
            return queuePair == null ? createOwn(QpOptions.on(port)) : queuePair;
        } finally {
            lock.unlock();
        }
    }

    @Nullable
    RcQueuePair existingQueuePair() {
        return queuePair;
    }

    RcQueuePair createOwn(QpOptions options) {
        if (options.sharedReceives().isPresent()) {
            throw new IllegalArgumentException(
                    "A shared receive queue needs the queue pair in its own domain: call createQueuePair(domain, options).");
        }
        return create(options, () -> {
            Device device = options.port().device();
            CompletionQueue queue = options.completions().orElseGet(() -> {
                CompletionChannel channel = device.createCompletionChannel();
                closers.addFirst(channel::close);
                return channel.createCompletionQueue(options.sendDepth() + options.receiveDepth());
            });
            ProtectionDomain domain = device.createProtectionDomain();
            closers.addFirst(domain::close);
            return Core.BRIDGE.createQueuePair(domain, options.completions(queue));
        });
    }

    RcQueuePair createFrom(ProtectionDomain domain, QpOptions options) {
        return create(options, () -> Core.BRIDGE.createQueuePair(domain, options));
    }

    private RcQueuePair create(QpOptions options, Supplier<RcQueuePair> creation) {
        requireSamePort(port, options.port());
        lock.lock();
        try {
            if (closed || queuePair != null) {
                throw new IllegalStateException(
                        closed
                                ? "The connection is closed, directly or by closing its manager."
                                : "The connection has a queue pair already: create yours before any other use of it.");
            }
            try {
                RcQueuePair created = creation.get();
                closers.add(created::close); // last, since a domain of ours closes its windows before it
                toInit.accept(created);
                queuePair = created;
                return created;
            } catch (RuntimeException failure) {
                closeCreated();
                throw failure;
            }
        } finally {
            lock.unlock();
        }
    }

    static void requireSamePort(Port port, Port asked) {
        if (asked.number() != port.number()
                || !asked.device().name().equals(port.device().name())) {
            throw new IllegalArgumentException("The peer is reached through " + port + ", not " + asked
                    + ": create the queue pair from that device.");
        }
    }

    /** Flushes the queue pair's requests. */
    void stop() {
        lock.lock();
        try {
            if (queuePair != null && !closed) {
                queuePair.moveToError();
            }
        } catch (IllegalStateException | VerbsException gone) {
            // Its user closed it, or its device was removed: either way it carries nothing more.
        } finally {
            lock.unlock();
        }
    }

    void close() {
        lock.lock();
        try {
            closed = true;
            closeCreated();
        } finally {
            lock.unlock();
        }
    }

    private void closeCreated() {
        Closing.all(closers);
        closers.clear();
    }
}
