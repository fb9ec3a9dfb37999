package io.verbs4j.perf.run;

import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.link.Share;

/** A ping-pong of sends, or of writes with immediate data: each message completes a receive. */
public final class MessageLatencyLoop extends PingPongLoop {
    private static final long ONLY_QUEUE_PAIR = ~0L;

    private final Inbox inbox;
    private long unanswered;
    private long unreplaced;

    public MessageLatencyLoop(Share share, Opening opening, int listed, boolean leads) {
        super(share, listed, leads);
        inbox = new Inbox(share, opening);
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
            inbox.take(ONLY_QUEUE_PAIR);
        }
    }
}
