package io.verbs4j.perf.run;

import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.protocol.Handshake;
import io.verbs4j.perf.result.Bandwidth;
import io.verbs4j.perf.support.ToolException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Fills every send queue, polls once, and repeats; then waits for whatever the peer has still to send. */
public final class BandwidthLoop extends Loop {
    /** Longer runs mark less often, so that memory stays bounded. */
    private static final int MAX_MARKS = 1 << 15;

    private static final int WARM_UP_LISTS = 12;
    private static final int WARM_UP_STEPS = 70;

    private final SendPipeline[] pipelines;
    private final ReceiveRefiller receives;
    private final Load load;
    private final Handshake handshake;
    private final @Nullable Pacer pacer;
    private final boolean posts;
    private final Timeline timeline = new Timeline(MAX_MARKS + 2);
    private int size;
    private long total;
    private long messagesPerMark;
    private long completedInAll;
    private long arrivedBefore;
    private long awaited;

    /** A side that only receives is timed by its arrivals. Its rehearsal posts too, but untimed. */
    public BandwidthLoop(WorkerResources resources, Handshake handshake, boolean posts) {
        super(resources);
        this.handshake = handshake;
        this.posts = posts;
        load = resources.spec().load();
        pipelines =
                new SendPipeline[resources.spec().posts() ? resources.pairings().size() : 0];
        for (int index = 0; index < pipelines.length; index++) {
            pipelines[index] = SendPipeline.of(
                    index,
                    Requests.of(
                            resources.pairings().get(index),
                            resources.spec().mode().verb()),
                    load,
                    probe);
        }
        receives = new ReceiveRefiller(resources, handshake);
        Load.Pace pace = load.pace();
        pacer = pace == null ? null : new Pacer(pace, (double) pipelines.length / load.queuePairs());
    }

    @Override
    public void prepare(int size, long messages, boolean inline) {
        this.size = size;
        int step = handshake.step(size);
        for (SendPipeline pipeline : pipelines) {
            pipeline.prepare(size, messages, inline, step, handshake.lastOffset(step));
        }
        total = messages * pipelines.length;
        messagesPerMark = load.peak() ? Math.ceilDiv(total, MAX_MARKS) : total;
        completedInAll = 0;
        arrivedBefore = receives.arrived;
        awaited = arrivedBefore + messages * receives.width();
        timeline.clear();
    }

    @Override
    public void run() {
        if (posts) {
            send();
            awaitArrivals(awaited);
        } else {
            receive();
        }
    }

    private void send() {
        long earlier = progress();
        long posted = 0;
        long completed = 0;
        long nextMark = messagesPerMark;
        Pacer pace = pacer;
        timeline.mark(System.nanoTime(), 0, 0);
        if (pace != null) {
            pace.start(size);
        }
        while (completed < total && running) {
            probe.note(probe.signalingNan * 1f);
            if (pace == null) {
                for (SendPipeline pipeline : pipelines) {
                    posted += pipeline.fill(Long.MAX_VALUE);
                }
                poll();
            } else {
                posted += fillAtPace(pace.due() - posted, posted);
                queue.poll(done); // sleeping would miss the next burst
            }
            completed += collect();
            publish(earlier + completed);
            if (completed >= nextMark) {
                timeline.mark(System.nanoTime(), posted, completed);
                nextMark = Math.min(completed + messagesPerMark, total);
            }
        }
        completedInAll = completed;
    }

    private long fillAtPace(long allowed, long posted) {
        long filled = 0;
        int first = Math.floorMod(Long.hashCode(posted * 0x9e3779b97f4a7c15L), pipelines.length);
        for (int turn = 0; turn < pipelines.length; turn++) {
            filled += pipelines[(first + turn) % pipelines.length].fill(allowed - filled);
        }
        return filled;
    }

    /** The clock starts with the first poll that finds messages, which are left out, since their start is unknown. */
    private void receive() {
        long started = System.nanoTime();
        awaitArrivals(arrivedBefore + 1);
        long first = receives.arrived - arrivedBefore;
        if (receives.arrived < awaited) {
            timeline.mark(System.nanoTime(), first, first);
        } else {
            timeline.mark(started, 0, 0);
        }
        long last = System.nanoTime();
        while (receives.arrived < awaited && running) {
            probe.note(probe.signalingNan * 1f);
            long before = receives.arrived;
            poll();
            collect();
            // If some are lost, the wait for them is not part of the run.
            if (receives.arrived > before) {
                last = System.nanoTime();
            }
        }
        timeline.mark(last, arrivals(), arrivals());
    }

    private void awaitArrivals(long count) {
        while (receives.arrived < count && running) {
            poll();
            collect();
        }
    }

    private int collect() {
        probe.note(probe.signalingNan * 1f);
        int settled = 0;
        while (done.next()) {
            done.requireSuccess();
            long id = done.id();
            if (ReceiveRefiller.isReceive(id)) {
                receives.take(id);
                publishArrivals(receives.arrived);
            } else {
                pipelines[SendPipeline.pipelineOf(id)].settle(SendPipeline.settledBy(id));
                settled += SendPipeline.settledBy(id);
            }
        }
        return settled;
    }

    @Override
    void warmUpRound(int round, int size, boolean inline) {
        if (posts) {
            // Enough to fill the queue, wrap round the cycle buffer and end on a short group of requests.
            int singles = Math.max(load.depth() + load.signalEvery() / 2 + 1, WARM_UP_STEPS);
            prepare(size, load.postList() == 1 ? singles : (long) load.postList() * WARM_UP_LISTS, inline);
            // A poll that earns no mark, and one that is empty, must both be familiar.
            messagesPerMark = round % 4 == 0 ? total : messagesPerMark;
            run();
        } else {
            warmUpReceiving(size, inline);
        }
        queue.poll(done);
        collect();
    }

    private void warmUpReceiving(int size, boolean inline) {
        prepare(size, (long) load.depth() / load.postList() * load.postList(), inline);
        for (SendPipeline pipeline : pipelines) {
            pipeline.fill(Long.MAX_VALUE);
        }
        run();
        for (SendPipeline pipeline : pipelines) {
            while (pipeline.isBusy() && running) {
                poll();
                collect();
            }
        }
    }

    private long arrivals() {
        return receives.arrived - arrivedBefore;
    }

    /** How many of the peer's messages these loops waited for in vain. */
    public static long missing(List<BandwidthLoop> loops) {
        return loops.stream()
                .mapToLong(loop -> Math.max(0, loop.awaited - loop.receives.arrived))
                .sum();
    }

    /** The joint figures of loops that ran side by side to their end. */
    public static Bandwidth result(List<BandwidthLoop> loops, int size) {
        List<Timeline> timelines = new ArrayList<>();
        long messages = 0;
        for (BandwidthLoop loop : loops) {
            if (loop.posts ? loop.completedInAll < loop.total : loop.arrivals() == 0) {
                throw new ToolException(
                        "Messages of " + size + " bytes did not get through. Without retries nothing says"
                                + " why: check the link with -c RC.");
            }
            timelines.add(loop.timeline);
            messages += loop.posts ? loop.total : loop.arrivals();
        }
        BandwidthLoop any = loops.getFirst();
        Timeline joint = Timeline.merge(timelines);
        return new Bandwidth(size, messages, any.posts && any.load.peak() ? joint.peakRate() : 0, joint.averageRate());
    }
}
