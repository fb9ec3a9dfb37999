package io.verbs4j.transport;

import java.util.concurrent.CompletableFuture;

/** A peer's access to one range of a buffer, which it holds until it is revoked or the endpoint ends. Thread-safe. */
public final class Grant implements AutoCloseable {
    private final Connection connection;
    private final Binding binding;
    private final RemoteBuffer remote;

    Grant(Connection connection, Binding binding) {
        this.connection = connection;
        this.binding = binding;
        remote = binding.remoteView();
    }

    /** {@return what the peer needs for its reads or writes} It is of no use to any other endpoint. */
    public RemoteBuffer remote() {
        return remote;
    }

    /**
     * Ends the peer's access. If the peer then reads or writes the range, the endpoint ends.
     *
     * @return a future that never fails. Once it is complete, all that the peer wrote is in the buffer, and nothing more arrives
     */
    public CompletableFuture<Void> revoke() {
        return startRevoking().toFuture();
    }

    private Request startRevoking() {
        Request request = new Request(connection);
        connection.revoke(binding, request);
        return request;
    }

    /** Revokes, and waits until that is done. That takes microseconds, or as long as a rail that was cut takes to fail. */
    @Override
    public void close() {
        startRevoking().awaitUninterruptibly();
    }

    @Override
    public String toString() {
        return "grant of " + remote.length() + " bytes to " + connection.peer();
    }
}
