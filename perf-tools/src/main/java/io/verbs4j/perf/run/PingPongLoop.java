package io.verbs4j.perf.run;

import io.verbs4j.CompletionStatus;
import io.verbs4j.perf.link.WorkerResources;

/**
 * perftest's ping-pong: one side leads, the other answers message n with n, and the leader answers n with n + 1.
 * Sampling starts when the peer's first message arrives, so its start-up is not taken for latency.
 */
abstract class PingPongLoop extends LatencyLoop {
    private final int lead;
    private long unacknowledged;

    PingPongLoop(WorkerResources resources, int listed, boolean leads) {
        super(resources, listed);
        lead = leads ? 1 : 0;
    }

    /** Waits for the peer's message of this number, counted from 1 in each run. There is no message 0. */
    abstract void awaitMessage(long number);

    /** Called just before our message of this number is posted. */
    abstract void mark(long number);

    /** Takes a receive's completion. */
    abstract void received();

    /** Does what can wait until our answer is on the wire. */
    abstract void tidy();

    @Override
    public final void run() {
        long earlier = progress();
        long previous = 0;
        for (long seen = 1L - lead; seen <= messages && running; seen++) {
            awaitMessage(seen);
            long now = System.nanoTime();
            boolean more = seen + lead <= messages && running;
            if (more) {
                mark(seen + lead);
                post();
                unacknowledged++;
            }
            if (seen > 1) {
                file(now - previous);
            }
            previous = now;
            publish(earlier + seen);
            probe.note(probe.signalingNan * 1f);
            tidy();
            while (unacknowledged > 0 && running) {
                collect();
            }
        }
    }

    final void collect() {
        probe.note(probe.signalingNan * 1f);
        poll();
        while (done.next()) {
            boolean receive = ReceiveRefiller.isReceive(done.id());
            // Under -R a peer that is done disconnects at once. The watchdog judges whether it left too soon.
            if (done.status() != CompletionStatus.FLUSHED) {
                done.requireSuccess();
                if (receive) {
                    received();
                }
            }
            unacknowledged -= receive ? 0 : 1;
        }
    }
}
