package io.verbs4j.perf.run;

import io.verbs4j.Batch;
import io.verbs4j.perf.plan.Load;

/** Builds a list of work requests once and posts it again and again, as perftest does with --post_list. */
final class ListPostPipeline extends SendPipeline {
    private final Batch batch;
    private final int length;

    ListPostPipeline(int index, Requests requests, Load load, JitProbe probe) {
        super(index, requests, load, probe);
        length = load.postList();
        batch = requests.newBatch(length);
    }

    @Override
    void restart(boolean inline) {
        long id = idCompleting(signalEvery);
        batch.clear();
        for (int staged = 1, at = 0; staged <= length; staged++, at = offsetAfter(at, step, lastOffset)) {
            requests.stage(batch, id, at, size, inline, staged % signalEvery == 0);
        }
    }

    @Override
    int post(int room) {
        probe.note(probe.signalingNan * 1f);
        int posted = 0;
        for (; room - posted >= length; posted += length) {
            batch.rewind();
            Loop.requireRoom(batch.post() == length);
        }
        return posted;
    }
}
