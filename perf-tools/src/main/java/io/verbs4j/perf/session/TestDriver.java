package io.verbs4j.perf.session;

import io.verbs4j.CompletionStatus;
import io.verbs4j.Device;
import io.verbs4j.FailedCompletionException;
import io.verbs4j.GpuMemory;
import io.verbs4j.perf.host.HostConditions;
import io.verbs4j.perf.host.PciePlacement;
import io.verbs4j.perf.link.Endpoint;
import io.verbs4j.perf.link.EndpointSpec;
import io.verbs4j.perf.link.Slot;
import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.protocol.Handshake;
import io.verbs4j.perf.protocol.KeyExchange;
import io.verbs4j.perf.protocol.Keys;
import io.verbs4j.perf.report.Progress;
import io.verbs4j.perf.run.Disturbances;
import io.verbs4j.perf.run.Loop;
import io.verbs4j.perf.run.Reading;
import io.verbs4j.perf.run.Watchdog;
import io.verbs4j.perf.run.Window;
import io.verbs4j.perf.run.WorkerGroup;
import io.verbs4j.perf.support.ToolException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The steps that all of perftest's schedules share. Subclasses supply the loop, the barriers and the rows. */
abstract class TestDriver<L extends Loop> {
    private static final Duration STALL_LIMIT = Duration.ofSeconds(30);
    /** Large messages get longer: as long as a link this slow would need. */
    private static final double SLOWEST_BYTES_PER_SECOND = 5e6;

    final TestContext context;
    final Plan plan;
    final Load load;
    final KeyExchange keys;
    /** Whether the peer has a loop of its own, which must start together with ours. */
    final boolean lockstep;

    TestDriver(TestContext context) {
        this.context = context;
        plan = context.plan();
        load = plan.load();
        keys = context.keys();
        lockstep = plan.mode().bidirectional()
                || plan.tool().pingPongs()
                || plan.mode().verb().needsReceives();
    }

    abstract L newLoop(WorkerResources resources, Handshake handshake, boolean warmUp);

    /** Whether each size starts with a barrier. */
    abstract boolean meetsBeforeSize();

    /** Reports a size that has just run, with the exchanges that follow it. The reading is there for a timed run. */
    abstract void conclude(List<L> loops, int size, @Nullable Reading counted);

    /** Reports one period of an endless run. */
    void reportPeriod(Reading period) {}

    abstract void finish();

    final void run() {
        EndpointSpec spec = EndpointSpec.of(plan, context.handshake());
        requireAffordable(spec);
        try (Endpoint endpoint = createEndpoint(spec)) {
            reportSettings(endpoint);
            List<Keys> remote = keys.learn(endpoint.keys());
            boolean sends = plan.mode().verb() == Verb.SEND;
            if (!sends && !plan.tool().measuresBandwidth()) {
                keys.barrier();
            }
            List<WorkerResources> perWorker = endpoint.connect(remote);
            if (sends) {
                keys.barrier();
            } else {
                keys.repeatAll();
            }
            context.reports().text().addresses(endpoint.keys(), remote);
            measure(endpoint, perWorker, sends ? keys::repeatAll : keys::barrier);
            finish();
            context.reports().text().rule();
        }
    }

    private void requireAffordable(EndpointSpec spec) {
        long limit = plan.connectionPlan().memoryLimit();
        if (plan.connectionPlan().keepsServing() && spec.bytes() > limit) {
            throw new ToolException(
                    "This test needs " + Math.ceilDiv(spec.bytes(), 1 << 20) + " MiB at the server, which allows "
                            + (limit >> 20) + ". Pass a smaller -s or -q, or raise the server's --memory-limit.");
        }
    }

    private Endpoint createEndpoint(EndpointSpec spec) {
        if (context.joiner() == null) {
            return new Endpoint(context.route(), spec, null);
        }
        keys.blankBarrier();
        Endpoint endpoint = new Endpoint(context.route(), spec, context.joiner());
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
            context.diagnostics()
                    .warn("-I " + wanted + " is more than this device or memory allows; using " + endpoint.inline()
                            + ".");
        }
        reportGpu(endpoint.buffers().locals().getFirst());
        context.reports().settings(endpoint.settings());
    }

    private void reportGpu(Slot slot) {
        GpuMemory memory = slot.gpuMemory();
        if (memory != null) {
            String way = switch (slot.region().gpuRegistration().orElseThrow()) {
                case DMA_BUF -> "dma-buf";
                case PEER_MEMORY -> "peer memory";
                case ON_DEMAND -> "on-demand paging";
            };
            context.diagnostics().note("Registered the memory of " + memory.gpu() + " by " + way + ".");
            new PciePlacement(Path.of("/sys"))
                    .report(
                            memory.gpu(),
                            context.route().port().device().name(),
                            Device.names(),
                            context.diagnostics());
        }
    }

    /** The last step of the set-up tells the peer to begin, so the warm-up comes before it. */
    private void measure(Endpoint endpoint, List<WorkerResources> perWorker, Runnable lastStep) {
        List<L> loops = new ArrayList<>();
        for (WorkerResources resources : plan.posts() || plan.receives() ? perWorker : List.<WorkerResources>of()) {
            loops.add(newLoop(resources, context.handshake(), false));
        }
        Validation validation = plan.mode().validates() ? new Validation(context, endpoint) : null;
        WorkerGroup workers = new WorkerGroup(loops, context.placement());
        try (JitWarmUp warmUp = new JitWarmUp(context)) {
            if (!loops.isEmpty()) {
                warmUp.warmUp(this, endpoint);
            }
            // Only now, since a warm-up keeps two cores busy and may well be throttled.
            HostConditions conditions = new HostConditions(Path.of("/sys"));
            if (lockstep) {
                warmUp.finishCompiling();
                lastStep.run();
            } else {
                lastStep.run();
                warmUp.finishCompiling();
            }
            Disturbances disturbances = new Disturbances();
            boolean optimised = true;
            for (int size : load.sizes().list()) {
                if (!optimised) {
                    warmUp.finishCompiling();
                }
                measureSize(loops, workers, validation, size, size <= endpoint.inline());
                optimised = disturbances.examine(size, workers.loops());
            }
            // A software device does its work on our core, and takes far longer than our own code does.
            if (context.route().port().device().attributes().kernelBypass()) {
                disturbances.report(plan.tool().measuresBandwidth() ? "low" : "high", context.diagnostics()::warn);
            }
            if (!loops.isEmpty()) {
                conditions.report(context.diagnostics()::warn);
            }
        }
        if (validation != null) {
            context.diagnostics().note("The data was validated.");
        }
    }

    private void measureSize(
            List<L> loops, WorkerGroup workers, @Nullable Validation validation, int size, boolean inline) {
        if (plan.mode().primes() && !loops.isEmpty()) {
            workers.prepare(size, (long) load.depth() / load.postList() * load.postList(), inline);
            supervise(workers, Watchdog.Orders.within(stallLimit(size)));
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
            Progress progress = new Progress(context.diagnostics().err(), load, size);
            Watchdog.Orders orders = new Watchdog.Orders(
                    stallLimit(size),
                    window,
                    lossy,
                    reading -> progress.show(reading.nanos(), Math.max(reading.completed(), reading.arrived())));
            workers.prepare(size, load.messagesPerQueuePair(), inline);
            if (meetsBeforeSize()) {
                keys.barrier();
            }
            try (progress) {
                supervise(workers, orders);
            }
        }
        if (validation != null) {
            validation.after(size);
        }
        if (!loops.isEmpty()) {
            conclude(loops, size, window == null ? null : window.counted());
        }
    }

    private void supervise(WorkerGroup workers, Watchdog.Orders orders) {
        try {
            context.watchdog().supervise(workers.loops(), orders, workers);
        } catch (FailedCompletionException failure) {
            throw explain(failure);
        }
    }

    private Duration stallLimit(int size) {
        double inFlight = (double) load.depth() * load.queuePairs();
        Load.Pace pace = load.pace();
        double paced = pace == null ? 0 : (inFlight + pace.burst()) / pace.messagesPerSecond(size);
        Duration chosen = plan.connectionPlan().timeout();
        Duration limit = chosen != null
                ? chosen
                : STALL_LIMIT.plusSeconds((long) Math.min(inFlight * size / SLOWEST_BYTES_PER_SECOND, 3600));
        return limit.plusSeconds((long) Math.min(paced, 1e8));
    }

    private ToolException explain(FailedCompletionException failure) {
        ControlChannel channel = context.channel();
        CompletionStatus status = failure.status();
        boolean consequence = status == CompletionStatus.FLUSHED || status == CompletionStatus.RETRY_EXCEEDED;
        if (consequence && channel.peerLeavesSoon()) {
            return channel.departure();
        }
        return new ToolException(failure.getMessage() + (consequence ? "" : channel.likelyMismatch()), failure);
    }
}
