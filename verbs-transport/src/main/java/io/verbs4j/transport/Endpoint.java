package io.verbs4j.transport;

import io.verbs4j.Access;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * One end of a connection to a peer. Thread-safe.
 *
 * <p>Messages arrive once and in order. Reads and writes have no order among themselves or with messages, so wait for a
 * write before you send the message that announces it. Leave a request's memory alone until it has ended. A mistake in the
 * arguments throws at once, and any other failure is the request's {@link TransportException}. Cancelling a future does not
 * stop its request.
 *
 * <p>At most 1024 requests may be pending. A sender that waits for its requests is slowed down to its receiver's pace.
 */
public final class Endpoint implements AutoCloseable {
    /** The mlx5 provider binds no larger window. */
    private static final long MAX_GRANT_BYTES = 1L << 31;

    private final Connection connection;

    Endpoint(Connection connection) {
        this.connection = connection;
    }

    /** {@return this side's address and TCP port} */
    public InetSocketAddress localAddress() {
        return connection.localAddress();
    }

    /** {@return the peer's address and TCP port} */
    public InetSocketAddress peerAddress() {
        return connection.peerAddress;
    }

    /** {@return the longest message that the peer takes} */
    public int maxMessageSize() {
        return connection.peerMaxMessageSize();
    }

    /** {@return the names of this host's ports that still lead to the peer; empty once the endpoint has ended} */
    public List<String> rails() {
        return connection.railNames();
    }

    /**
     * Sends a message.
     *
     * @param data all of these bytes
     * @return a future that completes once the array may be changed, which does not say that the peer has the message
     */
    public CompletableFuture<Void> send(byte[] data) {
        return send(MemorySegment.ofArray(data));
    }

    /**
     * Sends a message from heap or native memory, which is copied as the receiver makes room.
     *
     * @param data all of these bytes
     * @return a future that completes once the memory may be changed or freed
     */
    public CompletableFuture<Void> send(MemorySegment data) {
        connection.requireSendable(data.byteSize());
        return newRequest().send(data, 0, (int) data.byteSize()).toFuture();
    }

    /**
     * Sends a message from a buffer, which the request holds. From 8 KiB on it is not copied: the peer reads it over all rails.
     *
     * @param data the buffer
     * @param offset where the message starts in it
     * @param length how many bytes
     * @return a future that completes once the buffer may be changed
     */
    public CompletableFuture<Void> send(Buffer data, long offset, int length) {
        return newRequest().send(data, offset, length).toFuture();
    }

    /**
     * Reads all that the peer has granted.
     *
     * @param local it takes the bytes from its start on
     * @param remote what the peer has granted
     * @return a future that completes once the bytes are here
     */
    public CompletableFuture<Void> read(Buffer local, RemoteBuffer remote) {
        return newRequest().read(local, 0, remote, 0, remote.length()).toFuture();
    }

    /**
     * Reads several ranges, in any order.
     *
     * @param ranges the ranges
     * @return a future that completes once all are here
     */
    public CompletableFuture<Void> read(List<Range> ranges) {
        return newRequest().read(ranges).toFuture();
    }

    /**
     * Fills all that the peer has granted.
     *
     * @param local it gives the bytes from its start on
     * @param remote what the peer has granted
     * @return a future that completes once the peer's NIC has the bytes
     */
    public CompletableFuture<Void> write(Buffer local, RemoteBuffer remote) {
        return newRequest().write(local, 0, remote, 0, remote.length()).toFuture();
    }

    /**
     * Writes several ranges, in any order.
     *
     * @param ranges the ranges
     * @return a future that completes once the peer's NIC has all of them
     */
    public CompletableFuture<Void> write(List<Range> ranges) {
        return newRequest().write(ranges).toFuture();
    }

    /** {@return a request for blocking calls, and for calls that allocate nothing} */
    public Request newRequest() {
        return new Request(connection);
    }

    /**
     * Lets this peer, and no other, reach one range of a buffer.
     *
     * @param buffer the buffer, which the grant holds
     * @param offset where the range starts in it
     * @param length its size, from 1 byte to 2 GiB
     * @param access {@link Access#REMOTE_READ}, {@link Access#REMOTE_WRITE}, or both
     * @return a future of the grant, which the caller revokes or closes
     */
    public CompletableFuture<Grant> grant(Buffer buffer, long offset, long length, Access... access) {
        buffer.requireOf(connection.transport);
        if (length < 1
                || length > MAX_GRANT_BYTES
                || access.length == 0
                || !Set.of(Access.REMOTE_READ, Access.REMOTE_WRITE).containsAll(List.of(access))) {
            throw new IllegalArgumentException(
                    "A grant covers from 1 byte to 2 GiB, and allows REMOTE_READ, REMOTE_WRITE or both. For more memory, use several grants and a list of ranges.");
        }
        if (buffer.memory.isReadOnly()) {
            throw new IllegalArgumentException(
                    "The kernel lets no read-only mapping be granted. Write from it, or map the file with MapMode.PRIVATE.");
        }
        buffer.hold(offset, length);
        return connection.grant(new Binding(connection, buffer, offset, length, access.clone()));
    }

    /**
     * Delivers no further message until {@link #resume}, so that the peer's sends soon wait. If the peer leaves meanwhile, the
     * handler hears of that after the messages that came before.
     */
    public void pause() {
        connection.setPaused(true);
    }

    /** Delivers messages again. */
    public void resume() {
        connection.setPaused(false);
    }

    /**
     * Sets how long a request may wait; 60 s by default. Only stopping the rails takes a request's memory from the NIC, so one
     * that waits for longer ends the endpoint.
     *
     * @param timeout a positive time, which for pending requests counts from now
     */
    public void setRequestTimeout(Duration timeout) {
        if (!timeout.isPositive()) {
            throw new IllegalArgumentException("The request timeout must be positive, not " + timeout + ".");
        }
        connection.setRequestTimeout(TimeUnit.NANOSECONDS.convert(timeout));
    }

    /** {@return what it has done so far} */
    public Statistics statistics() {
        return connection.statistics();
    }

    /** Cuts the connection as a failing network would, for tests. Both handlers hear {@code CONNECTION_LOST}. */
    public void injectDisconnect() {
        connection.cut();
    }

    /**
     * Refuses further requests, lets the pending ones finish, and then disconnects.
     *
     * @return a future that completes once the endpoint has ended. It fails if a message may not have reached the peer
     */
    public CompletableFuture<Void> shutdown() {
        return connection.shutdown();
    }

    /** {@linkplain #shutdown Shuts down} and waits for that. After the transport's peer timeout, it fails what is pending. */
    @Override
    public void close() {
        Connection.closeAll(List.of(connection), connection.transport.options.peerTimeout());
    }

    @Override
    public String toString() {
        return "endpoint to " + connection.peer();
    }
}
