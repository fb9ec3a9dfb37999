package io.verbs4j.cm;

import io.verbs4j.RcQueuePair;
import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.internal.runtime.Deadline;
import java.time.Duration;

/** A client's connection, whose path is known. */
public final class OutgoingConnection extends Connection {
    private static final int MAX_PRIVATE_DATA = 56;

    OutgoingConnection(ConnectionManager manager, CmId id) {
        super(manager, id);
    }

    /**
     * Asks the peer to connect, and waits for its answer. On return the queue pair is ready to send. In C this is
     * {@code rdma_connect}.
     *
     * @param privateData up to 56 bytes for the peer to decide by
     * @param timeout how long to wait
     * @throws ConnectionException if the peer refuses or does not answer
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public void connect(byte[] privateData, Duration timeout) throws InterruptedException {
        connect(privateData, Deadline.after(timeout));
    }

    void connect(byte[] privateData, Deadline deadline) throws InterruptedException {
        RcQueuePair queuePair = queuePair();
        beginHandshake(privateData, MAX_PRIVATE_DATA);
        offer(CmFunction.CONNECT, queuePair, privateData, Integer.MAX_VALUE, Integer.MAX_VALUE);
        notePeerData(id.expect(rdmacm_h.RDMA_CM_EVENT_CONNECT_RESPONSE(), CmFunction.CONNECT, deadline));
        advanceToReady(queuePair);
        step(CmFunction.ESTABLISH);
        finishHandshake();
    }
}
