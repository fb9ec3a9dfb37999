package io.verbs4j.perf.run;

import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.protocol.Handshake;

/** A ping-pong of sends, or of writes with immediate data: each message completes a receive. */
public final class MessageLatencyLoop extends PingPongLoop {
    private static final long ONLY_QUEUE_PAIR = ~0L;

    private final ReceiveRefiller receives;
    private long unanswered;
    private long unreplaced;

    public MessageLatencyLoop(WorkerResources resources, Handshake handshake, int listed, boolean leads) {
        super(resources, listed, leads);
        receives = new ReceiveRefiller(resources, handshake);
    }

    @Override
    void awaitMessage(long number) {
        int wanted = Long.signum(number);
        while (unanswered < wanted && running) {
            collect();
        }
        unanswered -= wanted;
    }

    @Override
    void mark(long number) {}

    @Override
    void received() {
        unanswered++;
        unreplaced++;
    }

    @Override
    void tidy() {
        for (; unreplaced > 0; unreplaced--) {
            receives.take(ONLY_QUEUE_PAIR);
        }
    }
}
