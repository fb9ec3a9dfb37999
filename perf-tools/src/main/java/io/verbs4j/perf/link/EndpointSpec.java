package io.verbs4j.perf.link;

import io.verbs4j.UdQueuePair;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.protocol.Handshake;
import java.util.Objects;

/**
 * What one side needs.
 *
 * @param slot the bytes that each queue pair may touch, on either side
 * @param receiveRoom how much further a receive may reach, for stepping and for a datagram's header
 * @param isTarget whether the peer posts
 */
public record EndpointSpec(
        Mode mode,
        Load load,
        Memory memory,
        int threads,
        int slot,
        int receiveRoom,
        int inline,
        boolean posts,
        boolean isTarget,
        boolean watchesMemory) {
    private static final int CACHE_LINE = 64;
    /** More than a provider's queue entry with its completion, or our own staged request, takes. */
    private static final int BYTES_PER_REQUEST = 512;

    private static final int BYTES_PER_QUEUE_PAIR = 16 * 1024;

    public static EndpointSpec of(Plan plan, Handshake handshake) {
        int inline = Objects.requireNonNullElse(
                plan.link().inline(), plan.tool().defaultInline(plan.mode().transport()));
        return new EndpointSpec(
                plan.mode(),
                plan.load(),
                plan.memory(),
                plan.cores().threads(),
                handshake.slot(plan.load().largestSize()),
                plan.mode().verb() == Verb.SEND ? handshake.cycleBuffer() + CACHE_LINE : 0,
                plan.memory().allowsInline() ? inline : 0,
                plan.posts(),
                plan.isTarget(),
                plan.watchesMemory());
    }

    /** The same kind of endpoint for a small load, to be connected to itself. */
    public EndpointSpec loopback(Load small, int granted) {
        int page = Handshake.OWN_CYCLE_BUFFER;
        return new EndpointSpec(
                mode,
                small,
                memory.plain(),
                1,
                page,
                receiveRoom == 0 ? 0 : page + CACHE_LINE,
                granted,
                true,
                true,
                watchesMemory);
    }

    public boolean receives() {
        return isTarget && mode.verb().needsReceives();
    }

    /** Relaxed ordering may land the last byte first, which would fool a side that watches it. */
    public boolean relaxedOrdering() {
        return memory.relaxed() && !watchesMemory;
    }

    /** Where a received message starts in its buffer. */
    public int header() {
        return mode.transport() == Transport.UD ? UdQueuePair.HEADER_BYTES : 0;
    }

    /** How far the queue pairs' slots lie apart. */
    long stride() {
        return Math.ceilDiv((long) slot + receiveRoom, CACHE_LINE) * CACHE_LINE;
    }

    /** An upper estimate of the buffers and queues. */
    public long bytes() {
        long requests = (posts ? (long) load.depth() + load.postList() : 0)
                + (receives() ? load.receiving().depth() + load.receiving().postList() : 0);
        long each =
                stride() * (posts && isTarget ? 2 : 1) + requests * (BYTES_PER_REQUEST + inline) + BYTES_PER_QUEUE_PAIR;
        return each * load.queuePairs();
    }
}
