package io.verbs4j.perf.session;

import io.verbs4j.VerbsException;
import io.verbs4j.perf.connect.Endpoint;
import io.verbs4j.perf.connect.Endpoint.Shape;
import io.verbs4j.perf.connect.Endpoint.Share;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.connect.PeerException;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.run.Loop;
import io.verbs4j.perf.run.WarmUp;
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

    void warmUp(Schedule<?> schedule, int inline) {
        Load miniature = WarmUp.miniature(stage.plan().load());
        Opening opening = new Opening(
                Opening.OWN_CYCLE_BUFFER, Opening.OWN_CACHE_LINE, stage.route().mtu());
        Shape shape = new Shape(stage.plan().tool(), miniature, 1, opening.slot(WarmUp.SIZE), inline, true, true);
        boolean hardware = stage.route().port().device().attributes().kernelBypass();
        try {
            Endpoint endpoint = new Endpoint(stage.route(), shape);
            loopback = endpoint;
            Share share = endpoint.connect(endpoint.keys()).getFirst();
            Loop loop = schedule.newLoop(endpoint, share, miniature, opening, true);
            WarmUp rounds = new WarmUp(loop, stage.plan().load(), endpoint.inline());
            supervise(rounds, () -> rounds.settle(hardware ? LIMIT : SOFTWARE_LIMIT));
            if (rounds.settled()) {
                warmUp = rounds;
            } else if (hardware) {
                stage.advice()
                        .warn("The warm-up did not finish in " + LIMIT.toSeconds()
                                + " s, so a short run may read low. Give the process a second core, or use -D.");
            }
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
            supervise(rounds, rounds::settleAgain);
        }
    }

    private void supervise(WarmUp rounds, Runnable work) {
        stage.watchdog().supervise(new Loop[] {rounds.loop()}, STALL_LIMIT, null, work);
    }

    @Override
    public void close() {
        if (loopback != null) {
            loopback.close();
        }
    }
}
