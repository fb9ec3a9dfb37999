package io.verbs4j.perf.session;

import io.verbs4j.perf.link.Endpoint;
import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.output.Progress;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.run.Disturbances;
import io.verbs4j.perf.run.Loop;
import io.verbs4j.perf.run.Reading;
import io.verbs4j.perf.run.Watchdog;
import io.verbs4j.perf.run.Window;
import io.verbs4j.perf.run.WorkerGroup;
import io.verbs4j.tools.host.HostConditions;
import io.verbs4j.tools.host.Linux;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The measured part of a test: the JIT warm-up, a run for each message size, and the warnings about the host. */
final class Measurement<L extends Loop> {
    private final TestDriver<L> driver;
    private final TestContext context;
    private final Plan plan;
    private final Load load;
    private final Endpoint endpoint;
    private final Supervisor supervisor;
    /** One loop for each worker thread. It is empty on a passive side, which neither posts nor receives. */
    private final List<L> loops = new ArrayList<>();

    private final WorkerGroup workers;

    Measurement(TestDriver<L> driver, Endpoint endpoint, List<WorkerResources> perWorker) {
        this.driver = driver;
        this.endpoint = endpoint;
        context = driver.context;
        plan = context.plan();
        load = plan.load();
        supervisor = new Supervisor(context);
        if (!plan.isPassive()) {
            for (WorkerResources resources : perWorker) {
                loops.add(driver.newLoop(resources, context.handshake(), false));
            }
        }

        workers = new WorkerGroup(loops, context.placement());
    }

    /** The last exchange of the set-up tells the peer to begin, so it is made here, after the warm-up. */
    void run(Runnable lastExchange) {
        try (JitWarmUp warmUp = new JitWarmUp(context)) {
            if (!loops.isEmpty()) {
                warmUp.warmUp(driver, endpoint);
            }
            // Count CPU throttling only from here, because the warm-up keeps two cores busy and is often throttled.
            HostConditions conditions = new HostConditions(Linux.SYSFS);
            context.reports().startCounters();
            if (driver.lockstep) {
                warmUp.finishCompiling();
                lastExchange.run();
            } else {
                lastExchange.run();
                warmUp.finishCompiling();
            }
            Disturbances disturbances = driver.disturbances;
            boolean optimised = true;
            for (int size : load.sizes().list()) {
                if (!optimised) {
                    warmUp.finishCompiling();
                }
                measureSize(size, size <= endpoint.inline());
                optimised = disturbances.examine(size, workers.loops());
            }
            // A software device works on our core and is far slower than our code, so these warnings would mislead.
            if (context.route().port().device().attributes().kernelBypass()
                    && !plan.mode().validates()) {
                disturbances.report(plan.tool().measuresBandwidth() ? "low" : "high", context.diagnostics());
            }
            if (!loops.isEmpty()) {
                conditions.report(context.diagnostics());
            }
        }
        if (plan.mode().validates()) {
            context.diagnostics().note("Every message was validated, which makes the figures worse than the link's.");
        }
    }

    private void measureSize(int size, boolean inline) {
        if (plan.mode().primes() && !loops.isEmpty()) {
            workers.prepare(size, (long) load.depth() / load.postList() * load.postList(), inline);
            supervisor.supervise(workers, Watchdog.Orders.within(supervisor.stallLimit(size)));
        }
        Validation validation = plan.mode().validates() ? new Validation(context, endpoint, size) : null;
        if (validation != null && plan.tool().measuresBandwidth()) {
            new ValidatedRounds(context, validation)
                    .run(messages -> loops.isEmpty() ? 0 : runRound(size, messages, inline));
            finishSize(size, null);
            return;
        }
        if (validation != null) {
            validation.prepare(1);
            loops.forEach(loop -> loop.onEachArrival(validation::checkArrival));
            context.keys().barrier();
        }
        Window window =
                load.isTimed() ? new Window(load.bound(), plan.reporting().cpuUse(), driver::reportPeriod) : null;
        if (!loops.isEmpty()) {
            Progress progress = new Progress(context.diagnostics().err(), load, size);
            Watchdog.Orders orders = new Watchdog.Orders(
                    supervisor.stallLimit(size),
                    window,
                    mayLose() && window == null,
                    reading -> progress.show(reading.nanos(), Math.max(reading.completed(), reading.arrived())));
            workers.prepare(size, load.messagesPerQueuePair(), inline);
            if (driver.hasBarrierBeforeSize()) {
                context.keys().barrier();
            }
            try (progress) {
                supervisor.supervise(workers, orders);
            }
            if (window == null) {
                driver.addRun(loops, size);
            }
        }
        if (validation != null) {
            context.keys().barrierAfterPeersRun(); // Neither side prints a row if the other has found damage.
        }
        finishSize(size, window);
    }

    private boolean mayLose() {
        return plan.receives()
                && !plan.mode().transport().isReliable()
                && plan.tool().measuresBandwidth();
    }

    /** Returns how many of the peer's messages were lost. */
    private long runRound(int size, int messages, boolean inline) {
        workers.prepare(size, messages, inline);
        supervisor.supervise(workers, new Watchdog.Orders(supervisor.stallLimit(size), null, mayLose(), _ -> {}));
        return driver.addRun(loops, size);
    }

    private void finishSize(int size, @Nullable Window window) {
        if (!loops.isEmpty()) {
            Reading counted = window == null ? null : window.counted();
            if (counted != null) {
                context.reports().counted(Duration.ofNanos(counted.nanos()));
            }
            driver.finishSize(loops, size, counted);
        }
    }
}
