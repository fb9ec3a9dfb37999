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
import org.jspecify.annotations.Nullable;

/**
 * The warm-up, on queue pairs connected to themselves. Its failure only costs accuracy: some virtual functions cannot
 * loop back, yet reach their peer. Close it after the run, since closing would stir the compiler just before.
 */
final class Rehearsal implements AutoCloseable {
    private static final Duration LIMIT = Duration.ofSeconds(3);

    /** Where each post is a system call, our own cost hardly shows. */
    private static final Duration SOFTWARE_LIMIT = Duration.ofMillis(300);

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
            supervise(rounds, () -> rounds.settle(hardware ? LIMIT : SOFTWARE_LIMIT));
            if (rounds.settled()) {
                warmUp = rounds;
            } else if (hardware) {
                stage.advice()
                        .warn("The warm-up did not finish in " + LIMIT.toSeconds()
                                + " s, so a short run may read low. Give the process a second core, or use -D.");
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

    /** Waits out whatever the compiler has taken up since the warm-up. */
    void finishCompiling() {
        WarmUp rounds = warmUp;
        if (rounds != null) {
            forgivingly(() -> supervise(rounds, rounds::settleAgain));
        }
    }

    private void supervise(WarmUp rounds, Runnable work) {
        stage.watchdog().supervise(new Loop[] {rounds.loop()}, Watchdog.Orders.within(STALL_LIMIT), work);
    }

    @Override
    public void close() {
        if (loopback != null) {
            loopback.close();
        }
    }
}
