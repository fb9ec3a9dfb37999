package io.verbs4j.perf.session;

import io.verbs4j.CompletionStatus;
import io.verbs4j.FailedCompletionException;
import io.verbs4j.perf.connect.Endpoint;
import io.verbs4j.perf.connect.Endpoint.Shape;
import io.verbs4j.perf.connect.Endpoint.Share;
import io.verbs4j.perf.connect.KeyExchange;
import io.verbs4j.perf.connect.Keys;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.connect.PeerException;
import io.verbs4j.perf.connect.Route;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.result.Settings;
import io.verbs4j.perf.run.Crew;
import io.verbs4j.perf.run.HostConditions;
import io.verbs4j.perf.run.Loop;
import io.verbs4j.perf.run.Window;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The steps that all of perftest's schedules share. Subclasses supply the loop, the barriers and the rows. */
abstract class Schedule<L extends Loop> {
    private static final Duration STALL_LIMIT = Duration.ofSeconds(30);

    /** Large messages get longer: as long as a link this slow would need. */
    private static final double SLOWEST_BYTES_PER_SECOND = 5e6;

    final Stage stage;
    final Plan plan;
    final Load load;

    Schedule(Stage stage) {
        this.stage = stage;
        plan = stage.plan();
        load = plan.load();
    }

    abstract L newLoop(Endpoint endpoint, Share share, Load load, Opening opening, boolean rehearsal);

    /** The barriers between learning the peer's keys and connecting. */
    abstract void beforeConnecting(KeyExchange keys);

    /** Prints the row for a size that has just run. The window is there for a timed run. */
    abstract void reportRow(List<L> loops, int size, @Nullable Window window);

    abstract void finish(KeyExchange keys);

    final void run() {
        int inline =
                Objects.requireNonNullElse(plan.link().inline(), plan.tool().defaultInline());
        int slot = stage.opening().slot(load.largestSize());
        Shape shape = new Shape(plan.tool(), load, plan.cores().threads(), slot, inline, plan.posts(), plan.isTarget());
        try (Endpoint endpoint = new Endpoint(stage.route(), shape)) {
            reportSettings(endpoint);
            KeyExchange keys = new KeyExchange(stage.channel(), endpoint.keys());
            List<Keys> remote = keys.learn();
            beforeConnecting(keys);
            List<Share> shares = endpoint.connect(remote);
            keys.repeatAll();
            stage.report().addresses("local", endpoint.keys());
            stage.report().addresses("remote", remote);
            if (plan.posts() || plan.tool().measuresBandwidth()) {
                stage.report().heading();
            }
            if (plan.posts()) {
                measure(endpoint, shares, keys);
            } else {
                keys.barrier();
            }
            finish(keys);
            stage.report().rule();
        }
    }

    private void reportSettings(Endpoint endpoint) {
        Route route = stage.route();
        Integer wanted = plan.link().inline();
        if (wanted != null && endpoint.inline() < wanted) {
            stage.advice().warn(route.port().device() + " refused -I " + wanted + "; using " + endpoint.inline() + ".");
        }
        stage.report()
                .settings(new Settings(
                        route.port().device().name(),
                        route.port().attributes().linkLayer(),
                        route.mtu(),
                        route.gid() == null ? null : route.gid().index(),
                        endpoint.inline(),
                        route.outstandingReads(),
                        endpoint.relaxedOrdering()));
    }

    private void measure(Endpoint endpoint, List<Share> shares, KeyExchange keys) {
        List<L> loops = new ArrayList<>();
        for (Share share : shares) {
            loops.add(newLoop(endpoint, share, load, stage.opening(), false));
        }
        Crew crew = new Crew(loops, stage.placement());
        try (Rehearsal rehearsal = new Rehearsal(stage)) {
            rehearsal.warmUp(this, endpoint.inline());
            // Only now, since a warm-up keeps two cores busy and may well be throttled.
            HostConditions conditions = new HostConditions(Path.of("/sys"));
            keys.barrier();
            rehearsal.finishCompiling();
            for (int size : load.sizes()) {
                measureSize(loops, crew, size, size <= endpoint.inline());
            }
            conditions.report(stage.advice()::warn);
        }
    }

    private void measureSize(List<L> loops, Crew crew, int size, boolean inline) {
        Window window = load.isTimed() ? new Window(load) : null;
        crew.prepare(size, load.messagesPerQueuePair(), inline);
        try {
            stage.watchdog().supervise(crew.loops(), stallLimit(size), window, crew);
        } catch (FailedCompletionException failure) {
            throw explain(failure);
        }
        reportRow(loops, size, window);
    }

    private Duration stallLimit(int size) {
        double bytesInFlight = (double) size * load.depth() * load.queuePairs();
        return STALL_LIMIT.plusSeconds((long) Math.min(bytesInFlight / SLOWEST_BYTES_PER_SECOND, 3600));
    }

    private ToolException explain(FailedCompletionException failure) {
        String more = "";
        if (stage.channel().peerHasLeft()) {
            more = " " + stage.channel().departure().getMessage();
        } else if (failure.status() == CompletionStatus.REMOTE_ACCESS_ERROR
                || failure.status() == CompletionStatus.REMOTE_INVALID_REQUEST) {
            more = " " + PeerException.SAME_OPTIONS;
        }
        return new ToolException(failure.getMessage() + more, failure);
    }
}
