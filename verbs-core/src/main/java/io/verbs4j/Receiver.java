package io.verbs4j;

/** Where receives are posted: a queue pair, or a shared receive queue. */
public sealed interface Receiver permits QueuePair, SharedReceiveQueue {
    /**
     * Posts a buffer for one send, or one write with immediate data, of a peer. Every receive completes, and messages
     * take them in order, though on SRD they may complete in any. In C this is {@code ibv_post_recv} or {@code ibv_post_srq_recv}.
     *
     * @param id any number; the completion returns it
     * @param local a region of the queue's protection domain
     * @param offset where the message goes in it
     * @param length the most bytes that it may have; a longer one fails the queue pair, or on SRD the receive
     * @return false, with nothing posted, if the queue is full
     * @throws IndexOutOfBoundsException if the range is outside the region
     * @throws IllegalStateException if the queue or the region is closed, or the queue pair is in {@link
     *     QpState#RESET} or uses a shared queue
     */
    boolean receive(long id, MemoryRegion local, long offset, int length);

    /**
     * Creates a reusable list of receives.
     *
     * @param capacity how many it holds, from 1 to {@link #receiveDepth()}
     * @return the empty batch
     */
    ReceiveBatch newReceiveBatch(int capacity);

    /**
     * {@return how many receives the device lets be outstanding: at least what was asked for} In C this is
     * {@code ibv_qp_cap.max_recv_wr}.
     */
    int receiveDepth();
}
