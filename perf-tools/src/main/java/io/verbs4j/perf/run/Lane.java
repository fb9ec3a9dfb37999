package io.verbs4j.perf.run;

import io.verbs4j.MemoryRegion;
import io.verbs4j.RemoteRegion;
import io.verbs4j.perf.connect.Endpoint.Connection;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Verb;

/** Keeps one queue pair's send queue full. A request's identifier holds its lane and how many requests it settles. */
abstract class Lane {
    final MemoryRegion local;
    final long localOffset;
    final RemoteRegion remote;
    final boolean reads;
    final int signalEvery;
    int size;
    long unposted;

    private final int index;
    private final int depth;
    private int outstanding;
    private int step;
    private int lastOffset;

    Lane(int index, Connection connection, Verb verb, Load load) {
        this.index = index;
        local = connection.local();
        localOffset = connection.localOffset();
        remote = connection.remote();
        reads = verb == Verb.READ;
        depth = load.depth();
        signalEvery = load.signalEvery();
    }

    static Lane of(int index, Connection connection, Verb verb, Load load) {
        return load.postList() == 1
                ? new SingleLane(index, connection, verb, load)
                : new ListLane(index, connection, verb, load);
    }

    final long idSettling(int requests) {
        return (long) requests << 32 | index;
    }

    static int laneOf(long id) {
        return (int) id;
    }

    static int settledBy(long id) {
        return (int) (id >>> 32);
    }

    final void prepare(int size, long messages, boolean inline, int step, int cycleBuffer) {
        this.size = size;
        this.step = step;
        lastOffset = step == 0 ? 0 : (cycleBuffer / step - 1) * step;
        unposted = messages;
        outstanding = 0;
        restart(inline);
    }

    abstract void restart(boolean inline);

    /** Posts up to so many requests, and returns how many. */
    abstract int post(int room);

    /** Posts as much as the queue has room for, and returns how many requests that was. */
    final int fill() {
        int posted = post((int) Math.min(unposted, depth - outstanding));
        unposted -= posted;
        outstanding += posted;
        return posted;
    }

    final void settle(int requests) {
        outstanding -= requests;
    }

    /** Small messages step through the slot, as perftest's do. */
    final int offsetAfter(int offset) {
        return offset >= lastOffset ? 0 : offset + step;
    }
}
