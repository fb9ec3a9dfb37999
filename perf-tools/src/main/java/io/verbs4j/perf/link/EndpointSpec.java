package io.verbs4j.perf.link;

import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Memory;
import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.protocol.Handshake;
import java.util.Objects;

/**
 * Describes the {@link Endpoint} that one side of a test needs.
 *
 * @param slot how many bytes of buffer each queue pair may use, which is the same on both sides
 * @param receiveRoom the extra bytes after each slot, for receives that start at an offset or begin with a UD header
 * @param inline the inline size to ask the device for
 * @param posts whether this side posts send work requests
 * @param isTarget whether the peer posts them
 * @param watchesMemory whether this side detects a message by polling its last byte, as ib_write_lat does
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
        boolean watchesMemory,
        boolean direct) {
    private static final int CACHE_LINE = 64;
    /** An upper bound on the memory for one request: its WQE and CQE, or its place in a batch. */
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
                plan.mode().verb().sends() ? handshake.cycleBuffer() + CACHE_LINE : 0,
                plan.memory().allowsInline() ? inline : 0,
                plan.posts(),
                plan.isTarget(),
                plan.watchesMemory(),
                plan.mode().direct() && plan.posts());
    }

    /** Returns the same kind of endpoint for the JIT warm-up: it has a small load, and will be connected to itself. */
    public EndpointSpec loopback(Load small, int grantedInline, boolean grantedDirect) {
        int page = Handshake.OWN_CYCLE_BUFFER;
        return new EndpointSpec(
                mode,
                small,
                memory.plain(),
                1,
                page,
                receiveRoom == 0 ? 0 : page + CACHE_LINE,
                grantedInline,
                true,
                true,
                watchesMemory,
                grantedDirect);
    }

    public boolean receives() {
        return isTarget && mode.verb().needsReceives();
    }

    /**
     * With PCIe relaxed ordering the last byte of a write may arrive first, so a side that polls that byte goes without
     * it.
     */
    public boolean relaxedOrdering() {
        return memory.relaxed() && !watchesMemory;
    }

    /**
     * Returns where the payload starts in a receive buffer. Under UD, the space for the global routing header (GRH)
     * comes first.
     */
    public int header() {
        return mode.transport().header();
    }

    /** Returns the distance between consecutive slots, in whole cache lines. */
    long stride() {
        return Math.ceilDiv((long) slot + receiveRoom, CACHE_LINE) * CACHE_LINE;
    }

    /** Returns how many requests the lists of --post_list and --recv_post_list hold. */
    public long listedRequests() {
        return ((posts ? (long) load.postList() : 0)
                        + (receives() ? load.receiving().postList() : 0))
                * load.queuePairs();
    }

    /** Returns an upper estimate of the memory that the buffers and queues take. */
    public long bytes() {
        long requests = (posts ? (long) load.depth() + load.postList() : 0)
                + (receives() ? load.receiving().depth() + load.receiving().postList() : 0);
        return bufferBytes() + (requests * (BYTES_PER_REQUEST + inline) + BYTES_PER_QUEUE_PAIR) * load.queuePairs();
    }

    /** Returns the part of {@link #bytes} that the slots take. */
    public long bufferBytes() {
        return stride() * (posts && isTarget ? 2 : 1) * load.queuePairs();
    }
}
