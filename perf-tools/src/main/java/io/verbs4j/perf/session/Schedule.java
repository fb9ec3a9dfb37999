package io.verbs4j.perf.session;

import io.verbs4j.CompletionStatus;
import io.verbs4j.Device;
import io.verbs4j.FailedCompletionException;
import io.verbs4j.GpuMemory;
import io.verbs4j.perf.connect.ControlChannel;
import io.verbs4j.perf.connect.KeyExchange;
import io.verbs4j.perf.connect.Keys;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.link.Endpoint;
import io.verbs4j.perf.link.PciePlacement;
import io.verbs4j.perf.link.Shape;
import io.verbs4j.perf.link.Share;
import io.verbs4j.perf.link.Slot;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.report.Progress;
import io.verbs4j.perf.run.Crew;
import io.verbs4j.perf.run.Disturbances;
import io.verbs4j.perf.run.HostConditions;
import io.verbs4j.perf.run.Loop;
import io.verbs4j.perf.run.Reading;
import io.verbs4j.perf.run.Watchdog;
import io.verbs4j.perf.run.Window;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The steps that all of perftest's schedules share. Subclasses supply the loop, the barriers and the rows. */
abstract class Schedule<L extends Loop> {
    private static final Duration STALL_LIMIT = Duration.ofSeconds(30);
    /** Large messages get longer: as long as a link this slow would need. */
    private static final double SLOWEST_BYTES_PER_SECOND = 5e6;

    final Stage stage;
    final Plan plan;
    final Load load;
    final KeyExchange keys;
    /** Whether the peer has a loop of its own, which must start together with ours. */
    final boolean lockstep;

    Schedule(Stage stage) {
        this.stage = stage;
        plan = stage.plan();
        load = plan.load();
        keys = stage.keys();
        lockstep = plan.mode().bidirectional()
                || plan.tool().pingPongs()
                || plan.mode().verb().needsReceives();
    }

    abstract L newLoop(Share share, Opening opening, boolean rehearsal);

    /** Whether each size starts with a barrier. */
    abstract boolean meetsBeforeSize();

    /** Reports a size that has just run, with the exchanges that follow it. The reading is there for a timed run. */
    abstract void conclude(List<L> loops, int size, @Nullable Reading counted);

    /** Reports one period of an endless run. */
    void reportPeriod(Reading period) {}

    abstract void finish();

    final void run() {
        Shape shape = Shape.of(plan, stage.opening());
        requireAffordable(shape);
        try (Endpoint endpoint = createEndpoint(shape)) {
            reportSettings(endpoint);
            List<Keys> remote = keys.learn(endpoint.keys());
            boolean sends = plan.mode().verb() == Verb.SEND;
            if (!sends && !plan.tool().measuresBandwidth()) {
                keys.barrier();
            }
            List<Share> shares = endpoint.connect(remote);
            if (sends) {
                keys.barrier();
            } else {
                keys.repeatAll();
            }
            stage.reports().text().addresses(endpoint.keys(), remote);
            measure(endpoint, shares, sends ? keys::repeatAll : keys::barrier);
            finish();
            stage.reports().text().rule();
        }
    }

    private void requireAffordable(Shape shape) {
        long limit = plan.meeting().memoryLimit();
        if (plan.meeting().keepsServing() && shape.bytes() > limit) {
            throw new ToolException(
                    "This test needs " + Math.ceilDiv(shape.bytes(), 1 << 20) + " MiB at the server, which allows "
                            + (limit >> 20) + ". Pass a smaller -s or -q, or raise the server's --memory-limit.");
        }
    }

    private Endpoint createEndpoint(Shape shape) {
        if (stage.joiner() == null) {
            return new Endpoint(stage.route(), shape, null);
        }
        keys.blankBarrier();
        Endpoint endpoint = new Endpoint(stage.route(), shape, stage.joiner());
        try {
            keys.blankBarrier();
            return endpoint;
        } catch (RuntimeException failure) {
            endpoint.close();
            throw failure;
        }
    }

    private void reportSettings(Endpoint endpoint) {
        Integer wanted = plan.link().inline();
        if (wanted != null && endpoint.inline() < wanted) {
            stage.advice()
                    .warn("-I " + wanted + " is more than this device or memory allows; using " + endpoint.inline()
                            + ".");
        }
        reportGpu(endpoint.buffers().locals().getFirst());
        stage.reports().settings(endpoint.settings());
    }

    private void reportGpu(Slot slot) {
        GpuMemory memory = slot.gpuMemory();
        if (memory != null) {
            String way = switch (slot.region().gpuRegistration().orElseThrow()) {
                case DMA_BUF -> "dma-buf";
                case PEER_MEMORY -> "peer memory";
                case ON_DEMAND -> "on-demand paging";
            };
            stage.advice().note("Registered the memory of " + memory.gpu() + " by " + way + ".");
            new PciePlacement(Path.of("/sys"))
                    .report(memory.gpu(), stage.route().port().device().name(), Device.names(), stage.advice());
        }
    }

    /** The last step of the set-up tells the peer to begin, so the warm-up comes before it. */
    private void measure(Endpoint endpoint, List<Share> shares, Runnable lastStep) {
        List<L> loops = new ArrayList<>();
        for (Share share : plan.posts() || plan.receives() ? shares : List.<Share>of()) {
            loops.add(newLoop(share, stage.opening(), false));
        }
        Validation validation = plan.mode().validates() ? new Validation(stage, endpoint) : null;
        Crew crew = new Crew(loops, stage.placement());
        try (Rehearsal rehearsal = new Rehearsal(stage)) {
            if (!loops.isEmpty()) {
                rehearsal.warmUp(this, endpoint);
            }
            // Only now, since a warm-up keeps two cores busy and may well be throttled.
            HostConditions conditions = new HostConditions(Path.of("/sys"));
            if (lockstep) {
                rehearsal.finishCompiling();
                lastStep.run();
            } else {
                lastStep.run();
                rehearsal.finishCompiling();
            }
            Disturbances disturbances = new Disturbances();
            boolean optimised = true;
            for (int size : load.sizes().list()) {
                if (!optimised) {
                    rehearsal.finishCompiling();
                }
                measureSize(loops, crew, validation, size, size <= endpoint.inline());
                optimised = disturbances.examine(size, crew.loops());
            }
            // A software device does its work on our core, and takes far longer than our own code does.
            if (stage.route().port().device().attributes().kernelBypass()) {
                disturbances.report(plan.tool().measuresBandwidth() ? "low" : "high", stage.advice()::warn);
            }
            if (!loops.isEmpty()) {
                conditions.report(stage.advice()::warn);
            }
        }
        if (validation != null) {
            stage.advice().note("The data was validated.");
        }
    }

    private void measureSize(List<L> loops, Crew crew, @Nullable Validation validation, int size, boolean inline) {
        if (plan.mode().primes() && !loops.isEmpty()) {
            crew.prepare(size, (long) load.depth() / load.postList() * load.postList(), inline);
            supervise(crew, Watchdog.Orders.within(stallLimit(size)));
        }
        if (validation != null) {
            validation.before(size);
        }
        Window window =
                load.isTimed() ? new Window(load.bound(), plan.reporting().cpuUse(), this::reportPeriod) : null;
        if (!loops.isEmpty()) {
            boolean lossy = plan.receives()
                    && plan.mode().transport() != Transport.RC
                    && plan.tool().measuresBandwidth()
                    && window == null;
            Progress progress = stage.advice().progress(load, size);
            Watchdog.Orders orders = new Watchdog.Orders(
                    stallLimit(size),
                    window,
                    lossy,
                    reading -> progress.show(reading.nanos(), Math.max(reading.completed(), reading.arrived())));
            crew.prepare(size, load.messagesPerQueuePair(), inline);
            if (meetsBeforeSize()) {
                keys.barrier();
            }
            try (progress) {
                supervise(crew, orders);
            }
        }
        if (validation != null) {
            validation.after(size);
        }
        if (!loops.isEmpty()) {
            conclude(loops, size, window == null ? null : window.counted());
        }
    }

    private void supervise(Crew crew, Watchdog.Orders orders) {
        try {
            stage.watchdog().supervise(crew.loops(), orders, crew);
        } catch (FailedCompletionException failure) {
            throw explain(failure);
        }
    }

    private Duration stallLimit(int size) {
        double inFlight = (double) load.depth() * load.queuePairs();
        Load.Pace pace = load.pace();
        double paced = pace == null ? 0 : (inFlight + pace.burst()) / pace.messagesPerSecond(size);
        Duration chosen = plan.meeting().timeout();
        Duration limit = chosen != null
                ? chosen
                : STALL_LIMIT.plusSeconds((long) Math.min(inFlight * size / SLOWEST_BYTES_PER_SECOND, 3600));
        return limit.plusSeconds((long) Math.min(paced, 1e8));
    }

    private ToolException explain(FailedCompletionException failure) {
        ControlChannel channel = stage.channel();
        CompletionStatus status = failure.status();
        boolean consequence = status == CompletionStatus.FLUSHED || status == CompletionStatus.RETRY_EXCEEDED;
        if (consequence && channel.peerLeavesSoon()) {
            return channel.departure();
        }
        return new ToolException(failure.getMessage() + (consequence ? "" : channel.likelyMismatch()), failure);
    }
}
