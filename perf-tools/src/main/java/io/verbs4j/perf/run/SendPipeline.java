package io.verbs4j.perf.run;

import io.verbs4j.perf.plan.Load;

/** Keeps one queue pair's send queue full. A request's identifier holds its lane and how many requests it settles. */
abstract class SendPipeline {
    final Requests requests;
    final JitProbe probe;
    final int signalEvery;
    int size;
    long unposted;
    int step;
    int lastOffset;

    private final int index;
    private final int depth;
    private int outstanding;

    SendPipeline(int index, Requests requests, Load load, JitProbe probe) {
        this.index = index;
        this.requests = requests;
        this.probe = probe;
        depth = load.depth();
        signalEvery = load.signalEvery();
    }

    static SendPipeline of(int index, Requests requests, Load load, JitProbe probe) {
        return load.postList() == 1
                ? new SinglePostPipeline(index, requests, load, probe)
                : new ListPostPipeline(index, requests, load, probe);
    }

    final long idSettling(int requests) {
        return (long) requests << 32 | index;
    }

    static int pipelineOf(long id) {
        return (int) id;
    }

    static int settledBy(long id) {
        return (int) (id >>> 32);
    }

    final void prepare(int size, long messages, boolean inline, int step, int lastOffset) {
        this.size = size;
        this.step = step;
        this.lastOffset = lastOffset;
        unposted = messages;
        outstanding = 0;
        restart(inline);
    }

    abstract void restart(boolean inline);

    /** Posts up to so many requests, and returns how many. */
    abstract int post(int room);

    /** Posts as much as the queue has room for, up to a limit, and returns how many requests that was. */
    final int fill(long most) {
        int posted = post((int) Math.min(Math.min(unposted, most), depth - outstanding));
        unposted -= posted;
        outstanding += posted;
        return posted;
    }

    final boolean isBusy() {
        return outstanding > 0;
    }

    final void settle(int requests) {
        outstanding -= requests;
    }

    /** Small messages step through the slot, as perftest's do. */
    static int offsetAfter(int offset, int step, int lastOffset) {
        return offset >= lastOffset ? 0 : offset + step;
    }
}
