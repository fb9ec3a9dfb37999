package io.verbs4j.perf.run;

import io.verbs4j.perf.plan.Load;

/**
 * Keeps the send queue of one queue pair full.
 *
 * <p>Only some requests are signaled, and the CQE of one also completes the unsignaled requests before it. So the
 * {@code wr_id} of a signaled request holds the number of requests that it completes in its upper half, and the index
 * of its pipeline in its lower half.
 */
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

    final long idCompleting(int requests) {
        return (long) requests << 32 | index;
    }

    static int pipelineOf(long id) {
        return (int) id;
    }

    static int completedBy(long id) {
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

    /** Resets the subclass for a new run. */
    abstract void restart(boolean inline);

    /** Posts at most {@code room} requests, and returns how many it posted. */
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

    final void complete(int requests) {
        outstanding -= requests;
    }

    /** Returns the offset of the next message. Small messages step through the slot, as in perftest's cycle buffer. */
    static int offsetAfter(int offset, int step, int lastOffset) {
        return offset >= lastOffset ? 0 : offset + step;
    }
}
