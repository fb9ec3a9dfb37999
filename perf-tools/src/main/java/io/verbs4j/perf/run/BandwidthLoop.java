package io.verbs4j.perf.run;

import io.verbs4j.perf.connect.Endpoint.Share;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.result.Bandwidth;
import java.util.ArrayList;
import java.util.List;

/** Fills every send queue, polls once, and repeats. */
public final class BandwidthLoop extends Loop {
    /** Longer runs mark less often, so that memory stays bounded. */
    private static final int MAX_MARKS = 1 << 15;

    private static final int REHEARSED_LISTS = 12;
    private static final int REHEARSED_STEPS = 70;

    private final Lane[] lanes;
    private final Load load;
    private final Opening opening;
    private final Timeline timeline;
    private long total;
    private long messagesPerMark;

    public BandwidthLoop(Share share, Verb verb, Load load, Opening opening) {
        super(share.completions());
        this.load = load;
        this.opening = opening;
        lanes = new Lane[share.connections().size()];
        for (int index = 0; index < lanes.length; index++) {
            lanes[index] = Lane.of(index, share.connections().get(index), verb, load);
        }
        timeline = new Timeline(MAX_MARKS + 2);
    }

    @Override
    public void prepare(int size, long messages, boolean inline) {
        for (Lane lane : lanes) {
            lane.prepare(size, messages, inline, opening.step(size), opening.cycleBuffer());
        }
        total = messages * lanes.length;
        messagesPerMark = load.peak() ? Math.ceilDiv(total, MAX_MARKS) : total;
        timeline.clear();
    }

    @Override
    public void run() {
        long earlier = progress();
        long posted = 0;
        long completed = 0;
        long nextMark = messagesPerMark;
        timeline.mark(System.nanoTime(), 0, 0);
        while (completed < total && running) {
            for (Lane lane : lanes) {
                posted += lane.fill();
            }
            completed += collect();
            publish(earlier + completed);
            if (completed >= nextMark) {
                timeline.mark(System.nanoTime(), posted, completed);
                nextMark = Math.min(completed + messagesPerMark, total);
            }
        }
    }

    private int collect() {
        int settled = 0;
        queue.poll(done);
        while (done.next()) {
            done.requireSuccess();
            long id = done.id();
            lanes[Lane.laneOf(id)].settle(Lane.settledBy(id));
            settled += Lane.settledBy(id);
        }
        return settled;
    }

    @Override
    void rehearse(int round, int size, boolean inline) {
        // Enough to fill the queue, wrap round the cycle buffer and end on a short group of requests.
        int singles = Math.max(load.depth() + load.signalEvery() / 2 + 1, REHEARSED_STEPS);
        prepare(size, load.postList() == 1 ? singles : (long) load.postList() * REHEARSED_LISTS, inline);
        // A poll that earns no mark, and one that is empty, must both be familiar.
        messagesPerMark = round % 4 == 0 ? total : messagesPerMark;
        run();
        collect();
    }

    /** The joint figures of loops that ran side by side to their end. */
    public static Bandwidth result(List<BandwidthLoop> loops, int size) {
        List<Timeline> timelines = new ArrayList<>();
        long messages = 0;
        for (BandwidthLoop loop : loops) {
            timelines.add(loop.timeline);
            messages += loop.total;
        }
        Timeline joint = Timeline.merge(timelines);
        return new Bandwidth(size, messages, loops.getFirst().load.peak() ? joint.peakRate() : 0, joint.averageRate());
    }
}
