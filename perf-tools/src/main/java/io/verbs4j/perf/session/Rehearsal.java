package io.verbs4j.perf.session;

import io.verbs4j.VerbsException;
import io.verbs4j.perf.connect.PeerException;
import io.verbs4j.perf.link.Endpoint;
import io.verbs4j.perf.link.Shape;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.run.Loop;
import io.verbs4j.perf.run.WarmUp;
import io.verbs4j.perf.run.Watchdog;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The warm-up, on queue pairs connected to themselves. Its failure only costs accuracy: some virtual functions cannot
 * loop back, yet reach their peer. Close it after the run, since closing would stir the compiler just before.
 */
final class Rehearsal implements AutoCloseable {
    /** Compiling takes about a second of CPU time, which a pod with a small CPU limit gets only slowly. */
    private static final Duration LIMIT = Duration.ofSeconds(10);
    /** Where each post is a system call, our own cost hardly shows. */
    private static final Duration SOFTWARE_LIMIT = Duration.ofMillis(300);

    private static final Duration REPEAT_LIMIT = Duration.ofSeconds(2);
    private static final Duration STALL_LIMIT = Duration.ofSeconds(3);

    private final Stage stage;
    private @Nullable Endpoint loopback;
    private @Nullable WarmUp warmUp;

    Rehearsal(Stage stage) {
        this.stage = stage;
    }

    void warmUp(Schedule<?> schedule, Endpoint real) {
        Shape shape = real.shape().loopback(WarmUp.miniature(stage.plan().load()), real.inline());
        boolean hardware = stage.route().port().device().attributes().kernelBypass();
        forgivingly(() -> {
            Endpoint endpoint = new Endpoint(stage.route(), shape, null);
            loopback = endpoint;
            Loop loop = schedule.newLoop(
                    endpoint.connect(endpoint.keys()).getFirst(),
                    stage.opening().withOwnSizes(),
                    true);
            WarmUp rounds = new WarmUp(loop, stage.plan().load(), endpoint.inline());
            if (settle(rounds, hardware ? LIMIT : SOFTWARE_LIMIT)) {
                warmUp = rounds;
            } else if (hardware) {
                stage.advice()
                        .warn(
                                "The JVM did not finish optimising the timed loop during the warm-up, so a short run may read"
                                        + " low. Give the process more CPU time, or use -D.");
            }
        });
    }

    private void forgivingly(Runnable step) {
        try {
            step.run();
        } catch (PeerException departed) {
            throw departed;
        } catch (VerbsException | ToolException failure) {
            stage.advice()
                    .warn("The warm-up on a loopback queue pair failed, so a short run will read far too low; use"
                            + " -D. The cause: " + failure.getMessage());
        }
    }

    /** Waits out whatever the compiler has taken up or discarded since the warm-up. */
    void finishCompiling() {
        WarmUp rounds = warmUp;
        if (rounds != null) {
            forgivingly(() -> settle(rounds, REPEAT_LIMIT));
        }
    }

    private boolean settle(WarmUp rounds, Duration limit) {
        AtomicBoolean settled = new AtomicBoolean();
        stage.watchdog()
                .supervise(
                        new Loop[] {rounds.loop()},
                        Watchdog.Orders.within(STALL_LIMIT),
                        () -> settled.set(rounds.settle(limit)));
        return settled.get();
    }

    @Override
    public void close() {
        if (loopback != null) {
            loopback.close();
        }
    }
}
