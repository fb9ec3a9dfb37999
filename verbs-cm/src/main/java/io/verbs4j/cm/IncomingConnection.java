package io.verbs4j.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbs4j.RcQueuePair;
import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.internal.runtime.Deadline;
import java.lang.foreign.Arena;
import java.time.Duration;

/** A client's request, and the server's end of the connection once it is accepted. */
public final class IncomingConnection extends Connection {
    private static final int MAX_ACCEPT_DATA = 196;
    private static final int MAX_REJECT_DATA = 148;

    private final CmEvent request;

    IncomingConnection(ConnectionManager manager, CmId id) {
        super(manager, id);
        request = id.request();
        notePeerData(request);
    }

    /**
     * Accepts without private data. In C this is {@code rdma_accept}.
     *
     * @param timeout how long to wait for the client to confirm
     * @throws ConnectionException if the client has given up, or does not confirm
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public void accept(Duration timeout) throws InterruptedException {
        accept(new byte[0], timeout);
    }

    /**
     * Accepts, and waits for the client to confirm. On return the queue pair is ready to send. In C this is
     * {@code rdma_accept}.
     *
     * @param privateData up to 196 bytes for the client
     * @param timeout how long to wait
     * @throws ConnectionException if the client has given up, or does not confirm
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public void accept(byte[] privateData, Duration timeout) throws InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        RcQueuePair queuePair = queuePair();
        beginHandshake(privateData, MAX_ACCEPT_DATA);
        advanceToReady(queuePair);
        offer(CmFunction.ACCEPT, queuePair, privateData, request.incomingReads, request.outgoingReads);
        id.expect(rdmacm_h.RDMA_CM_EVENT_ESTABLISHED(), CmFunction.ACCEPT, deadline);
        finishHandshake();
    }

    /**
     * Refuses the client, and closes the connection. In C this is {@code rdma_reject}.
     *
     * @param privateData up to 148 bytes, which the client finds in {@link ConnectionException.Rejected}
     */
    public void reject(byte[] privateData) {
        beginHandshake(privateData, MAX_REJECT_DATA);
        try (Arena arena = Arena.ofConfined()) {
            id.call(
                    CmFunction.REJECT,
                    arena.allocateFrom(JAVA_BYTE, privateData).address(),
                    privateData.length);
        } catch (ConnectionException withdrawn) {
            // The client has given up, so there is nobody to refuse.
        } finally {
            close();
        }
    }
}
