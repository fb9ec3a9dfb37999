package io.verbs4j.transport;

import io.verbs4j.transport.internal.driver.Waits;
import io.verbs4j.transport.internal.engine.Failure;
import io.verbs4j.transport.internal.engine.Operation;
import io.verbs4j.transport.internal.engine.Send;
import io.verbs4j.transport.internal.engine.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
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
    private final Endpoint endpoint;
    private final Member member;
    private @Nullable Send send;
    private @Nullable Transfer transfer;

    /** What it started last, or null if that ended at once and in success. */
    private @Nullable Operation current;

    Request(Member member, Endpoint endpoint) {
        this.member = member;
        this.endpoint = endpoint;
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
        requireIdle();
        endpoint.sends.requireSendable(length);
        current = null;
        if (!endpoint.session.outbox.trySend(data, offset, length)) {
            endpoint.sends.start(remember(idleSend().of(data, offset, length)));
        }
        return this;
    }

    /**
     * Starts to send one message that consists of several pieces.
     *
     * @param pieces all of their bytes, in this order
     * @return this request
     */
    public Request send(List<MemorySegment> pieces) {
        requireIdle();
        endpoint.sends.start(remember(endpoint.sends.prepare(idleSend(), pieces)));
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
        requireIdle();
        endpoint.sends.start(remember(endpoint.sends.prepare(idleSend(), data, offset, length)));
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
        return start(endpoint.ranges.prepare(idleTransfer(), false, local, localOffset, remote, remoteOffset, length));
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
        return start(endpoint.ranges.prepare(idleTransfer(), true, local, localOffset, remote, remoteOffset, length));
    }

    /**
     * Starts to read several ranges, in any order.
     *
     * @param ranges the ranges
     * @return this request
     */
    public Request read(List<Range> ranges) {
        return start(endpoint.ranges.prepare(idleTransfer(), false, ranges));
    }

    /**
     * Starts to write several ranges, in any order.
     *
     * @param ranges the ranges
     * @return this request
     */
    public Request write(List<Range> ranges) {
        return start(endpoint.ranges.prepare(idleTransfer(), true, ranges));
    }

    /** {@return whether it has ended, or was never started} {@link #await} then tells how, without waiting. */
    public boolean isDone() {
        return current == null || current.isDone();
    }

    /**
     * Waits until it has ended, which the endpoint's {@linkplain Endpoint#setRequestTimeout request timeout} bounds. The wait
     * holds no virtual thread's carrier.
     *
     * @throws TransportException if it has failed
     * @throws InterruptedException if the thread is interrupted while it waits; the request then goes on
     */
    public void await() throws InterruptedException {
        Operation operation = current;
        if (operation == null) {
            return;
        }
        if (!operation.isDone() && !Waits.await(member.driver, operation, Waits.UNTIL_ENDED)) {
            Thread.interrupted();
            throw new InterruptedException("Interrupted while waiting for a request, which goes on.");
        }
        Failure failure = operation.failure();
        if (failure != null) {
            throw TransportException.of(failure);
        }
    }

    private Send remember(Send prepared) {
        current = prepared;
        return prepared;
    }

    private Request start(Transfer prepared) {
        current = prepared;
        endpoint.session.transfers.start(prepared);
        return this;
    }

    private Send idleSend() {
        if (send == null) {
            send = new Send();
        }
        return send;
    }

    private Transfer idleTransfer() {
        requireIdle();
        if (transfer == null) {
            transfer = new Transfer();
        }
        return transfer;
    }

    private void requireIdle() {
        if (!isDone()) {
            throw new IllegalStateException("The request is still pending. Await it first, or use another.");
        }
    }

    @Override
    public String toString() {
        return (isDone() ? "idle" : "pending") + " request to " + member.connection.peer();
    }
}
