package io.verbs4j.cm;

import io.verbs4j.internal.runtime.Deadline;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;

/** Where clients' requests arrive. Thread-safe. In C this is {@code rdma_cm_id}. */
public final class Listener implements AutoCloseable {
    private final ConnectionManager manager;
    private final CmId id;
    private final InetSocketAddress address;

    Listener(ConnectionManager manager, CmId id) {
        this.manager = manager;
        this.id = id;
        address = id.localAddress();
    }

    /** {@return where it listens, with the port that was picked} In C this is {@code rdma_get_local_addr}. */
    public InetSocketAddress address() {
        return address;
    }

    /**
     * Waits for a client, however long that takes, and passes over those that have left. Closing the listener ends the
     * wait with {@link IllegalStateException}. In C this is {@code RDMA_CM_EVENT_CONNECT_REQUEST}.
     *
     * @return its request, to be accepted or rejected, and closed
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public IncomingConnection next() throws InterruptedException {
        return next(Duration.ofNanos(Long.MAX_VALUE)).orElseThrow();
    }

    /**
     * Waits for a client, as {@link #next()} does, for a time. In C this is {@code RDMA_CM_EVENT_CONNECT_REQUEST}.
     *
     * @param timeout how long to wait; zero only looks
     * @return its request; empty if none came
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public Optional<IncomingConnection> next(Duration timeout) throws InterruptedException {
        return id.awaitRequest(Deadline.after(timeout)).map(request -> {
            try {
                return manager.adopt(() -> new IncomingConnection(manager, request), Connection::close);
            } catch (RuntimeException failure) {
                request.refuse();
                throw failure;
            }
        });
    }

    /**
     * Stops listening, and rejects the requests that wait. Connections already returned live on. In C this is
     * {@code rdma_destroy_id}.
     */
    @Override
    public void close() {
        id.close();
    }

    @Override
    public String toString() {
        return "listener at " + SocketAddresses.text(address);
    }
}
