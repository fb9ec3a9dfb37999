package io.verbs4j.perf.run;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbs4j.perf.link.WorkerResources;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * A ping-pong of RDMA writes. A write gives its target no completion, so message n ends in the byte n mod 256, and each
 * side polls that byte. The target buffer is never cleared, because the peer may start the next size before we do.
 */
public final class WriteLatencyLoop extends PingPongLoop {
    private static final VarHandle BYTE = JAVA_BYTE.varHandle();

    private final MemorySegment source;
    private final MemorySegment target;

    public WriteLatencyLoop(WorkerResources resources, int samplesToList, boolean leads) {
        super(resources, samplesToList, leads);
        source = resources.queuePairs().getFirst().local().region().segment();
        target = resources.queuePairs().getFirst().target().region().segment();
    }

    @Override
    void awaitMessage(long number) {
        long lastByte = size - 1L;
        byte expected = (byte) number;
        byte found = (byte) ~expected;
        while (found != expected && running && number != 0) {
            found = (byte) BYTE.getAcquire(target, lastByte);
        }
    }

    @Override
    void stamp(long number) {
        source.set(JAVA_BYTE, size - 1L, (byte) number);
    }

    @Override
    void received() {}

    @Override
    void afterPost() {}
}
