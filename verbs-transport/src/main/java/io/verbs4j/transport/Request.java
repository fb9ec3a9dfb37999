package io.verbs4j.transport;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A send, read or write that can be started again and again, and that allocates nothing. Each start ends exactly once, in
 * success or with a {@link TransportException}. The methods that start it do what {@link Endpoint}'s do, and throw
 * {@link IllegalStateException} while it is pending. One thread at a time uses a request.
 *
 * {@snippet :
 * Request request = endpoint.newRequest();
 * request.read(block, 0, remote, 0, remote.length()).await();
 * }
 */
public final class Request {
    /** Waking a thread takes about as long. */
    private static final long SPIN_NANOS = 10_000;

    // These are guarded by the connection's lock.
    long startedAt;

    private final Connection connection;
    private @Nullable OutgoingMessage message;
    private @Nullable Transfer transfer;
    private @Nullable CompletableFuture<Void> future;
    private @Nullable Thread waiter;
    private @Nullable TransportException failure;
    private volatile boolean pending;

    Request(Connection connection) {
        this.connection = connection;
    }

    /**
     * Starts to send a message from any memory.
     *
     * @param data the memory
     * @param offset where the message starts in it
     * @param length how many bytes
     * @return this request
     */
    public Request send(MemorySegment data, long offset, int length) {
        Objects.checkFromIndexSize(offset, length, data.byteSize());
        connection.send(idleMessage(length).of(data, offset, length));
        return this;
    }

    /**
     * Starts to send a message from a buffer. From 8 KiB on it is not copied, and a few small objects are allocated for it.
     *
     * @param data the buffer
     * @param offset where the message starts in it
     * @param length how many bytes
     * @return this request
     */
    public Request send(Buffer data, long offset, int length) {
        data.requireOf(connection.transport);
        connection.send(idleMessage(length).of(data, offset, length));
        return this;
    }

    /**
     * Starts to read from the peer.
     *
     * @param local where the bytes go
     * @param localOffset where they start in it
     * @param remote what the peer has granted
     * @param remoteOffset where they start in that
     * @param length how many bytes
     * @return this request
     */
    public Request read(Buffer local, long localOffset, RemoteBuffer remote, long remoteOffset, long length) {
        connection.transfer(idleTransfer().of(false, local, localOffset, remote, remoteOffset, length));
        return this;
    }

    /**
     * Starts to write to the peer.
     *
     * @param local where the bytes come from
     * @param localOffset where they start in it
     * @param remote what the peer has granted
     * @param remoteOffset where they start in that
     * @param length how many bytes
     * @return this request
     */
    public Request write(Buffer local, long localOffset, RemoteBuffer remote, long remoteOffset, long length) {
        connection.transfer(idleTransfer().of(true, local, localOffset, remote, remoteOffset, length));
        return this;
    }

    /**
     * Starts to read several ranges, in any order.
     *
     * @param ranges the ranges
     * @return this request
     */
    public Request read(List<Range> ranges) {
        connection.transfer(idleTransfer().of(false, ranges));
        return this;
    }

    /**
     * Starts to write several ranges, in any order.
     *
     * @param ranges the ranges
     * @return this request
     */
    public Request write(List<Range> ranges) {
        connection.transfer(idleTransfer().of(true, ranges));
        return this;
    }

    /** {@return whether it has ended, or was never started} {@link #await} then tells how, without waiting. */
    public boolean isDone() {
        return !pending;
    }

    /**
     * Waits until it has ended, which the endpoint's {@linkplain Endpoint#setRequestTimeout request timeout} bounds. The wait
     * holds no virtual thread's carrier.
     *
     * @throws TransportException if it has failed
     * @throws InterruptedException if the thread is interrupted while it waits; the request then goes on
     */
    public void await() throws InterruptedException {
        if (pending) {
            block();
        }
        if (failure != null) {
            throw new TransportException(failure.reason(), String.valueOf(failure.getMessage()), failure.getCause());
        }
    }

    private void block() throws InterruptedException {
        Poller.leaveIfCurrent();
        for (long start = System.nanoTime(); pending && System.nanoTime() - start < SPIN_NANOS; ) {
            Thread.onSpinWait();
        }
        if (pending) {
            synchronized (connection) {
                waiter = pending ? Thread.currentThread() : null;
            }
        }
        while (pending) {
            if (Thread.interrupted()) {
                throw new InterruptedException("Interrupted while waiting for a request, which goes on.");
            }
            LockSupport.park(this);
        }
    }

    void awaitUninterruptibly() {
        boolean interrupted = false;
        while (pending) {
            try {
                block();
            } catch (InterruptedException later) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private OutgoingMessage idleMessage(int length) {
        requireIdle();
        connection.requireSendable(length);
        if (message == null) {
            message = new OutgoingMessage(this);
        }
        return message;
    }

    private Transfer idleTransfer() {
        requireIdle();
        if (transfer == null) {
            transfer = new Transfer(connection, this);
        }
        return transfer;
    }

    private void requireIdle() {
        if (pending) {
            throw new IllegalStateException("The request is still pending. Await it first, or use another.");
        }
    }

    /** The caller holds the connection's lock. */
    void begin() {
        failure = null;
        startedAt = connection.transport.watchdog.now();
        pending = true;
    }

    /** The caller holds the connection's lock. The cause is null after a success. */
    void end(@Nullable TransportException cause) {
        failure = cause;
        Thread waiting = waiter;
        CompletableFuture<Void> promised = future;
        waiter = null;
        future = null;
        pending = false;
        LockSupport.unpark(waiting);
        if (promised != null) {
            connection.callbacks.execute(() -> complete(promised, cause));
        }
    }

    private static void complete(CompletableFuture<Void> promised, @Nullable TransportException cause) {
        if (cause == null) {
            promised.complete(null);
        } else {
            promised.completeExceptionally(cause);
        }
    }

    CompletableFuture<Void> toFuture() {
        CompletableFuture<Void> promised = new CompletableFuture<>();
        synchronized (connection) {
            if (pending) {
                future = promised;
            } else {
                complete(promised, failure);
            }
        }
        return promised;
    }

    @Override
    public String toString() {
        return (pending ? "pending" : "idle") + " request to " + connection.peer();
    }
}
