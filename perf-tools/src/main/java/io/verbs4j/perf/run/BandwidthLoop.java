package io.verbs4j.perf.run;

import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.link.Share;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.result.Bandwidth;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Fills every send queue, polls once, and repeats; then waits for whatever the peer has still to send. */
public final class BandwidthLoop extends Loop {
    /** Longer runs mark less often, so that memory stays bounded. */
    private static final int MAX_MARKS = 1 << 15;

    private static final int REHEARSED_LISTS = 12;
    private static final int REHEARSED_STEPS = 70;

    private final Lane[] lanes;
    private final Inbox inbox;
    private final Load load;
    private final Opening opening;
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
    public BandwidthLoop(Share share, Opening opening, boolean posts) {
        super(share);
        this.opening = opening;
        this.posts = posts;
        load = share.shape().load();
        lanes = new Lane[share.shape().posts() ? share.pairings().size() : 0];
        for (int index = 0; index < lanes.length; index++) {
            lanes[index] = Lane.of(
                    index,
                    Requests.of(
                            share.pairings().get(index), share.shape().mode().verb()),
                    load,
                    probe);
        }
        inbox = new Inbox(share, opening);
        Load.Pace pace = load.pace();
        pacer = pace == null ? null : new Pacer(pace, (double) lanes.length / load.queuePairs());
    }

    @Override
    public void prepare(int size, long messages, boolean inline) {
        this.size = size;
        int step = opening.step(size);
        for (Lane lane : lanes) {
            lane.prepare(size, messages, inline, step, opening.lastOffset(step));
        }
        total = messages * lanes.length;
        messagesPerMark = load.peak() ? Math.ceilDiv(total, MAX_MARKS) : total;
        completedInAll = 0;
        arrivedBefore = inbox.arrived;
        awaited = arrivedBefore + messages * inbox.width();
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
                for (Lane lane : lanes) {
                    posted += lane.fill(Long.MAX_VALUE);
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
        int first = Math.floorMod(Long.hashCode(posted * 0x9e3779b97f4a7c15L), lanes.length);
        for (int turn = 0; turn < lanes.length; turn++) {
            filled += lanes[(first + turn) % lanes.length].fill(allowed - filled);
        }
        return filled;
    }

    /** The clock starts with the first poll that finds messages, which are left out, since their start is unknown. */
    private void receive() {
        long started = System.nanoTime();
        awaitArrivals(arrivedBefore + 1);
        long first = inbox.arrived - arrivedBefore;
        if (inbox.arrived < awaited) {
            timeline.mark(System.nanoTime(), first, first);
        } else {
            timeline.mark(started, 0, 0);
        }
        long last = System.nanoTime();
        while (inbox.arrived < awaited && running) {
            probe.note(probe.signalingNan * 1f);
            long before = inbox.arrived;
            poll();
            collect();
            // If some are lost, the wait for them is not part of the run.
            if (inbox.arrived > before) {
                last = System.nanoTime();
            }
        }
        timeline.mark(last, arrivals(), arrivals());
    }

    private void awaitArrivals(long count) {
        while (inbox.arrived < count && running) {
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
            if (Inbox.isReceive(id)) {
                inbox.take(id);
                publishArrivals(inbox.arrived);
            } else {
                lanes[Lane.laneOf(id)].settle(Lane.settledBy(id));
                settled += Lane.settledBy(id);
            }
        }
        return settled;
    }

    @Override
    void rehearse(int round, int size, boolean inline) {
        if (posts) {
            // Enough to fill the queue, wrap round the cycle buffer and end on a short group of requests.
            int singles = Math.max(load.depth() + load.signalEvery() / 2 + 1, REHEARSED_STEPS);
            prepare(size, load.postList() == 1 ? singles : (long) load.postList() * REHEARSED_LISTS, inline);
            // A poll that earns no mark, and one that is empty, must both be familiar.
            messagesPerMark = round % 4 == 0 ? total : messagesPerMark;
            run();
        } else {
            rehearseReceiving(size, inline);
        }
        queue.poll(done);
        collect();
    }

    private void rehearseReceiving(int size, boolean inline) {
        prepare(size, (long) load.depth() / load.postList() * load.postList(), inline);
        for (Lane lane : lanes) {
            lane.fill(Long.MAX_VALUE);
        }
        run();
        for (Lane lane : lanes) {
            while (lane.isBusy() && running) {
                poll();
                collect();
            }
        }
    }

    private long arrivals() {
        return inbox.arrived - arrivedBefore;
    }

    /** How many of the peer's messages these loops waited for in vain. */
    public static long missing(List<BandwidthLoop> loops) {
        return loops.stream()
                .mapToLong(loop -> Math.max(0, loop.awaited - loop.inbox.arrived))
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
