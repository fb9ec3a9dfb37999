package io.verbs4j.perf.run;

import io.verbs4j.MemoryRegion;
import io.verbs4j.RemoteRegion;
import io.verbs4j.SendBatch;
import io.verbs4j.SendRequest;
import io.verbs4j.perf.connect.Endpoint.Connection;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Verb;

/** Keeps one queue pair's send queue full. A request's identifier holds its lane and how many requests it settles. */
final class Lane {
    private final long index;
    private final SendBatch batch;
    private final MemoryRegion local;
    private final long localOffset;
    private final RemoteRegion remote;
    private final boolean reads;
    private final int depth;
    private final int signalEvery;
    private final int postList;

    private int size;
    private boolean inline;
    private int step;
    private int lastOffset;
    private int offset;
    private long unposted;
    private int outstanding;
    private int group;
    private int untilSignal;

    Lane(int index, Connection connection, Verb verb, Load load) {
        this.index = index;
        batch = connection.queuePair().newSendBatch(load.postList());
        local = connection.local();
        localOffset = connection.localOffset();
        remote = connection.remote();
        reads = verb == Verb.READ;
        depth = load.depth();
        signalEvery = load.signalEvery();
        postList = load.postList();
    }

    static int laneOf(long id) {
        return (int) id;
    }

    static int settledBy(long id) {
        return (int) (id >>> 32);
    }

    void prepare(int size, long messages, boolean inline, int step, int cycleBuffer) {
        this.size = size;
        this.inline = inline;
        this.step = step;
        lastOffset = step == 0 ? 0 : (cycleBuffer / step - 1) * step;
        offset = 0;
        unposted = messages;
        outstanding = 0;
        startGroup(messages);
        if (postList > 1) {
            batch.clear();
            for (int staged = 0; staged < postList; staged++) {
                stage(messages);
            }
        }
    }

    void settle(int requests) {
        outstanding -= requests;
    }

    /** Posts as much as the queue has room for, and returns how many requests that was. */
    int fill() {
        int room = (int) Math.min(unposted, depth - outstanding);
        int posted = postList == 1 ? postSingly(room) : postLists(room);
        unposted -= posted;
        outstanding += posted;
        return posted;
    }

    private int postSingly(int room) {
        long remaining = unposted;
        for (int posted = 0; posted < room; posted++) {
            stage(--remaining);
            Loop.postWhole(batch, 1);
        }
        return room;
    }

    /** As in perftest, a list is built once and posted again unchanged. */
    private int postLists(int room) {
        int posted = 0;
        for (; room - posted >= postList; posted += postList) {
            batch.rewind();
            Loop.postWhole(batch, postList);
        }
        return posted;
    }

    private void stage(long messagesAfterThis) {
        long id = (long) group << 32 | index;
        SendRequest request = reads
                ? batch.read(id, local, localOffset + offset, size, remote, offset)
                : batch.write(id, local, localOffset + offset, size, remote, offset);
        if (inline) {
            request.inline();
        }
        if (--untilSignal == 0) {
            request.signaled();
            startGroup(messagesAfterThis);
        }
        offset = offset >= lastOffset ? 0 : offset + step;
    }

    private void startGroup(long messagesLeft) {
        group = (int) Math.min(signalEvery, messagesLeft);
        untilSignal = group;
    }
}
