package io.verbs4j.perf.run;

import io.verbs4j.perf.figures.Bandwidth;
import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.protocol.Handshake;
import io.verbs4j.tools.support.ToolException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The timed loop of the bandwidth tools. It fills every send queue, polls the CQ once, and repeats. At the end it waits
 * for any messages that the peer has still to send.
 */
public final class BandwidthLoop extends Loop {
    /** The most marks in the {@link Timeline}. A longer run takes them less often, so that memory stays bounded. */
    private static final int MAX_MARKS = 1 << 15;

    private static final int WARM_UP_LISTS = 12;
    private static final int WARM_UP_STEPS = 70;

    private final SendPipeline[] pipelines;
    private final ReceiveRefiller receives;
    private final Load load;
    private final Handshake handshake;
    private final @Nullable Pacer pacer;
    private final boolean posts;

    /** The queue pairs from this index on are on port 2. */
    private final int firstOnSecondPort;

    private final Timeline timeline = new Timeline(MAX_MARKS + 2);
    private int size;
    private long total;
    private long messagesPerMark;
    private long completedInRun;
    private long arrivedBefore;
    private long awaited;

    /**
     * If {@code posts} is false, the loop times the arrival of the peer's messages. During warm-up it then sends those
     * messages to itself, outside the timed code.
     */
    public BandwidthLoop(WorkerResources resources, Handshake handshake, boolean posts) {
        super(resources);
        this.handshake = handshake;
        this.posts = posts;
        firstOnSecondPort = (int)
                resources.queuePairs().stream().filter(qp -> !qp.onSecondPort()).count();
        load = resources.spec().load();
        pipelines = new SendPipeline
                [resources.spec().posts() ? resources.queuePairs().size() : 0];
        for (int index = 0; index < pipelines.length; index++) {
            pipelines[index] = SendPipeline.of(
                    index,
                    Requests.of(
                            resources.queuePairs().get(index),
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
        completedInRun = 0;
        arrivedBefore = receives.arrived;
        awaited = arrivedBefore + messages * receives.queuePairCount();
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
                queue.poll(done); // This never sleeps, even under -e, or it would miss the next burst.
            }
            completed += collect();
            publish(earlier + completed);
            if (completed >= nextMark) {
                timeline.mark(System.nanoTime(), posted, completed);
                nextMark = Math.min(completed + messagesPerMark, total);
            }
        }
        completedInRun = completed;
    }

    /**
     * Posts the requests that the rate limit allows. It starts at a pseudo-random queue pair (Fibonacci hashing of the
     * count), so that the first one does not get every burst.
     */
    private long fillAtPace(long allowed, long posted) {
        long filled = 0;
        int first = Math.floorMod(Long.hashCode(posted * 0x9e3779b97f4a7c15L), pipelines.length);
        for (int turn = 0; turn < pipelines.length; turn++) {
            filled += pipelines[(first + turn) % pipelines.length].fill(allowed - filled);
        }
        return filled;
    }

    /**
     * Times the peer's messages. The clock starts at the first poll that finds any, and those are not counted, because
     * we do not know when they were sent. If that poll finds them all, the whole wait is timed.
     */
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
            // Empty polls are rare in the warm-up, so they must not get a branch of their own in this loop.
            awaitArrivals(before + 1);
            // UC and UD may lose messages. The run ends with the last arrival, not with the wait for the rest.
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

    /** Handles the completions of the last poll, and returns how many send requests they completed. */
    private int collect() {
        probe.note(probe.signalingNan * 1f);
        int completed = 0;
        while (done.next()) {
            done.requireSuccess();
            long id = done.id();
            if (ReceiveRefiller.isReceive(id)) {
                receives.onCompletion(id);
                publishArrivals(receives.arrived);
                if (ReceiveRefiller.queuePairOf(id) >= firstOnSecondPort) {
                    addToSecondPort(true, 1);
                }
            } else {
                pipelines[SendPipeline.pipelineOf(id)].complete(SendPipeline.completedBy(id));
                completed += SendPipeline.completedBy(id);
                if (SendPipeline.pipelineOf(id) >= firstOnSecondPort) {
                    addToSecondPort(false, SendPipeline.completedBy(id));
                }
            }
        }
        return completed;
    }

    @Override
    void warmUpRound(int round, int size, boolean inline) {
        if (posts) {
            // These are enough to fill the send queue, to wrap around the cycle buffer, and to end with fewer
            // requests than the CQ moderation (-Q), so that each of those branches is taken.
            int singles = Math.max(load.depth() + load.signalEvery() / 2 + 1, WARM_UP_STEPS);
            prepare(size, load.postList() == 1 ? singles : (long) load.postList() * WARM_UP_LISTS, inline);
            // Every fourth round takes a mark only at its end, so that the test for a mark goes both ways. C2
            // compiles a branch that was never taken as an uncommon trap.
            messagesPerMark = round % 4 == 0 ? total : messagesPerMark;
            run();
        } else {
            warmUpReceiving(size, inline);
        }
        // The compiler must also have seen a poll that finds nothing.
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

    /** Returns how many of the peer's messages never arrived. */
    public static long missing(List<BandwidthLoop> loops) {
        return loops.stream()
                .mapToLong(loop -> Math.max(0, loop.awaited - loop.receives.arrived))
                .sum();
    }

    /** Returns the combined figures of loops that ran in parallel and have finished. */
    public static Bandwidth result(List<BandwidthLoop> loops, int size) {
        List<Timeline> timelines = new ArrayList<>();
        long messages = 0;
        for (BandwidthLoop loop : loops) {
            if (loop.posts ? loop.completedInRun < loop.total : loop.arrivals() == 0) {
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
