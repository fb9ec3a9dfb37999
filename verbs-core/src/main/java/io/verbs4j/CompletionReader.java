package io.verbs4j;

import io.verbs4j.internal.ffi.DataCall;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.provider.TimestampReader;
import io.verbs4j.internal.provider.WorkCompletions;
import io.verbs4j.internal.runtime.QpTable;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Takes completions from the provider, and tells each queue pair's status of them. Guarded by the completion queue's lock. */
final class CompletionReader {
    static final int MAX_PER_POLL = 256;

    final QpTable<QpStatus> queuePairs = new QpTable<>();
    private final long handle;
    private final MemorySegment pollCq;
    private final boolean critical;
    private final boolean usual;
    private final @Nullable TimestampReader timestamps;
    private final WorkCompletions polled = new WorkCompletions(MAX_PER_POLL);

    CompletionReader(Device device, long handle, boolean withTimestamps) {
        this.handle = handle;
        pollCq = ContextOps.pollCq(device.context);
        critical = device.criticalCalls;
        timestamps = withTimestamps ? new TimestampReader(handle, critical, MAX_PER_POLL) : null;
        usual = critical && !withTimestamps && DataCall.offerPoll(pollCq);
    }

    int read(Completions into, int limit) {
        int count = usual ? DataCall.poll(handle, limit, polled.address()) : pollAnotherWay(limit);
        if (count < 0) {
            into.reset(0);
            throw new VerbsException(
                    "ibv_poll_cq", 0, "ibv_poll_cq failed with " + count + ". " + Failures.SEE_KERNEL_LOG);
        }
        for (int index = 0; index < count; index++) {
            take(index, into);
        }
        into.reset(count);
        if (timestamps != null) {
            System.arraycopy(timestamps.timestamps(), 0, into.startTimestamps(), 0, count);
        }
        return count;
    }

    private int pollAnotherWay(int limit) {
        return timestamps == null
                ? DataCall.call(critical, pollCq, handle, limit, polled.address())
                : timestamps.poll(limit, polled);
    }

    private void take(int index, Completions into) {
        int status = polled.status(index);
        int number = polled.queuePair(index);
        if (status != WorkCompletions.SUCCESS) {
            takeFailure(index, into, status, number);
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

    private void takeFailure(int index, Completions into, int status, int number) {
        QpStatus queuePair = queuePairs.find(number);
        into.set(index, polled.id(index), status, number, polled.vendorError(index));
        into.setDeviceMemory(index, queuePair != null && queuePair.domain.hasDeviceMemory);
        if (queuePair != null) {
            queuePair.noteFailedCompletion(handle, status, polled.id(index), polled.vendorError(index));
        }
    }

    void free() {
        polled.free();
    }
}
