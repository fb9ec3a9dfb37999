package io.verbs4j;

import io.verbs4j.internal.ffi.DataCall;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.provider.TimestampReader;
import io.verbs4j.internal.provider.WorkCompletions;
import io.verbs4j.internal.runtime.QpTable;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Takes completions from the provider and from the direct rings, and tells each queue pair's status of them. Guarded by the completion queue's lock. */
final class CompletionReader {
    static final int MAX_PER_POLL = 256;

    private static final DirectCompletions[] NO_RINGS = {};

    final QpTable<QpStatus> queuePairs = new QpTable<>();
    /** It is replaced only by a holder of both the queue's lock and its resource's. */
    DirectCompletions[] direct = NO_RINGS;

    final @Nullable SrdPoller srd;

    private final long handle;
    private final MemorySegment pollCq;
    private final boolean critical;
    private final boolean usual;
    private final @Nullable TimestampReader timestamps;
    private final WorkCompletions polled = new WorkCompletions(MAX_PER_POLL);

    /** It is 1 once anything may complete through the provider, and else 0. */
    private volatile int providerSources;

    private int firstSource;

    CompletionReader(Device device, long handle, boolean withTimestamps) {
        this.handle = handle;
        pollCq = ContextOps.pollCq(device.context);
        critical = device.criticalCalls;
        timestamps = withTimestamps ? new TimestampReader(handle, critical, MAX_PER_POLL) : null;
        srd = device.attributes().srd().isPresent() ? new SrdPoller(handle, pollCq, polled, queuePairs) : null;
        usual = critical && !withTimestamps && srd == null && DataCall.offerPoll(pollCq);
    }

    /** Call it before anything is posted that completes through the provider. Any thread may call it. */
    void expectProvider() {
        providerSources = 1;
    }

    /**
     * Call it after a resize. That takes an entry, which mlx5 gives back to the card only in its next poll, and with direct queues alone there
     * may never be one.
     */
    void afterResize() {
        if (direct.length > 0) {
            DataCall.call(critical, pollCq, handle, 0, polled.address(0));
        }
    }

    int read(Completions into, int limit) {
        DirectCompletions[] rings = direct;
        int count = rings.length == 0 ? readProvider(into, 0, limit) : readAll(rings, into, limit);
        into.reset(count);
        if (timestamps != null) {
            System.arraycopy(timestamps.timestamps(), 0, into.startTimestamps(), 0, count);
        }
        return count;
    }

    /** Where there are several sources, each poll starts at the next one, so that a busy one keeps no other waiting. */
    private int readAll(DirectCompletions[] rings, Completions into, int limit) {
        int sources = rings.length + providerSources;
        int count = 0;
        int source = firstSource;
        firstSource = source + 1 >= sources ? 0 : source + 1;
        for (int turn = 0; turn < sources && count < limit; turn++) {
            source = source + 1 >= sources ? 0 : source + 1;
            count = source < rings.length
                    ? rings[source].read(this, into, count, limit)
                    : readProvider(into, count, limit);
        }
        return count;
    }

    /** Fills the buffer from one index up to another, and returns the index after the last that it filled. */
    private int readProvider(Completions into, int from, int limit) {
        int count = usual ? DataCall.poll(handle, limit - from, polled.address(from)) : pollAnotherWay(from, limit);
        if (count < 0 && from == 0) {
            into.reset(0);
            throw new VerbsException(
                    "ibv_poll_cq", 0, "ibv_poll_cq failed with " + count + ". " + Failures.SEE_KERNEL_LOG);
        }
        for (int index = from; index < from + count; index++) {
            take(index, into);
        }
        return from + Math.max(count, 0);
    }

    private int pollAnotherWay(int from, int limit) {
        if (srd != null) {
            return srd.poll(limit);
        }
        return timestamps == null
                ? DataCall.call(critical, pollCq, handle, limit - from, polled.address(from))
                : timestamps.poll(limit, polled);
    }

    private void take(int index, Completions into) {
        int status = polled.status(index);
        int number = polled.queuePair(index);
        if (status != WorkCompletions.SUCCESS) {
            takeFailure(into, index, handle, polled.id(index), status, number, polled.vendorError(index));
            return;
        }
        int opcode = polled.opcode(index);
        into.set(index, polled.id(index), status, number, opcode);
        if ((opcode & WorkCompletions.RECEIVED) != 0) {
            into.setReceived(index, polled);
            QpStatus queuePair = queuePairs.find(number);
            if (queuePair != null) { // some providers keep the completions of a destroyed queue pair
                queuePair.receives.notePolled();
            }
        }
    }

    /** The source is the {@code ibv_cq} that had the completion. */
    void takeFailure(Completions into, int index, long source, long id, int status, int number, int vendorError) {
        QpStatus queuePair = queuePairs.find(number);
        into.set(index, id, status, number, vendorError);
        into.setCircumstances(index, queuePair != null && queuePair.domain.hasDeviceMemory, srd != null);
        if (queuePair != null) {
            queuePair.noteFailedCompletion(source, status, id, vendorError);
        }
    }

    void free() {
        polled.free();
    }
}
