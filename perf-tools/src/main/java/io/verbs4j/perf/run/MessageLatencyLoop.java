package io.verbs4j.perf.run;

import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.protocol.Handshake;

/** A ping-pong of sends, or of writes with immediate data: each message completes a receive. */
public final class MessageLatencyLoop extends PingPongLoop {
    /** The {@code wr_id} that {@link ReceiveRefiller} gives to the receives of queue pair 0. */
    private static final long RECEIVE_ID = ~0L;

    private final ReceiveRefiller receives;
    private long unanswered;
    private long unreplaced;

    public MessageLatencyLoop(WorkerResources resources, Handshake handshake, int samplesToList, boolean leads) {
        super(resources, samplesToList, leads);
        receives = new ReceiveRefiller(resources, handshake);
    }

    @Override
    void awaitMessage(long number) {
        // This is 0 for message 0, which does not exist, and otherwise 1. Arithmetic avoids a rarely taken branch.
        int wanted = Long.signum(number);
        while (unanswered < wanted && running) {
            collect();
        }
        unanswered -= wanted;
    }

    @Override
    void stamp(long number) {}

    @Override
    void received() {
        unanswered++;
        unreplaced++;
    }

    @Override
    void afterPost() {
        for (; unreplaced > 0; unreplaced--) {
            receives.onCompletion(RECEIVE_ID);
        }
    }
}
