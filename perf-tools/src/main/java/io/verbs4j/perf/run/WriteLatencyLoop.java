package io.verbs4j.perf.run;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbs4j.SendRequest;
import io.verbs4j.perf.connect.Endpoint.Share;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * perftest's ping-pong. Message n ends in the byte n mod 256; the server writes first, the client answers n with n,
 * and the server answers n with n + 1. Sampling starts when the peer's first message arrives, so its start-up is not
 * taken for latency. The target is never cleared: the peer may start the next size before we do.
 */
public final class WriteLatencyLoop extends LatencyLoop {
    private static final VarHandle BYTE = JAVA_BYTE.varHandle();

    private final MemorySegment source;
    private final MemorySegment target;
    private final int lead;
    private long lastByte;

    public WriteLatencyLoop(Share share, MemorySegment target, boolean writesFirst) {
        super(share);
        source = connection.local().segment();
        this.target = target;
        lead = writesFirst ? 1 : 0;
    }

    @Override
    void stage(int size, boolean inline) {
        lastByte = size - 1L;
        SendRequest request = batch.write(0, connection.local(), 0, size, connection.remote(), 0)
                .signaled();
        if (inline) {
            request.inline();
        }
    }

    @Override
    public void run() {
        long earlier = progress();
        long previous = 0;
        // The server's first pass only sends: there is no message 0 to wait for.
        for (long seen = 1L - lead; seen <= messages && running; seen++) {
            awaitMessage(seen);
            long now = System.nanoTime();
            boolean more = seen + lead <= messages;
            if (more) {
                source.set(JAVA_BYTE, lastByte, (byte) (seen + lead));
                post();
            }
            if (seen > 1) {
                file(now - previous);
            }
            previous = now;
            publish(earlier + seen);
            if (more) {
                awaitCompletion();
            }
        }
    }

    private void awaitMessage(long number) {
        byte expected = (byte) number;
        byte found = (byte) ~expected;
        while (found != expected && running && number != 0) {
            found = (byte) BYTE.getAcquire(target, lastByte);
        }
    }
}
