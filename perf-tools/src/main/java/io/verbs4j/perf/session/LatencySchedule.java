package io.verbs4j.perf.session;

import io.verbs4j.perf.connect.Endpoint;
import io.verbs4j.perf.connect.Endpoint.Share;
import io.verbs4j.perf.connect.KeyExchange;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.result.Latency;
import io.verbs4j.perf.result.TimedLatency;
import io.verbs4j.perf.run.LatencyLoop;
import io.verbs4j.perf.run.ReadLatencyLoop;
import io.verbs4j.perf.run.Window;
import io.verbs4j.perf.run.WriteLatencyLoop;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Each side that posts prints its own rows. */
final class LatencySchedule extends Schedule<LatencyLoop> {
    private static final Duration LINGER = Duration.ofSeconds(2);

    LatencySchedule(Stage stage) {
        super(stage);
    }

    @Override
    LatencyLoop newLoop(Endpoint endpoint, Share share, Load load, Opening opening, boolean rehearsal) {
        // Connected to itself, a side that writes first sees its own message as the answer.
        return plan.tool().pingPongs()
                ? new WriteLatencyLoop(share, endpoint.target().segment(), rehearsal || plan.isServer())
                : new ReadLatencyLoop(share);
    }

    @Override
    void beforeConnecting(KeyExchange keys) {
        keys.barrier();
    }

    @Override
    void reportRow(List<LatencyLoop> loops, int size, @Nullable Window window) {
        int trips = plan.tool().pingPongs() ? 2 : 1;
        if (window == null) {
            stage.report()
                    .row(Latency.of(size, load.iterations(), loops.getFirst().samples(), trips));
        } else {
            double perSecond = window.perSecond();
            stage.report().row(new TimedLatency(size, window.messages(), 1e6 / perSecond / trips, perSecond));
        }
    }

    @Override
    void finish(KeyExchange keys) {
        if (plan.tool().pingPongs()) {
            // There is no last barrier, and the peer's last write may still await our acknowledgement.
            stage.channel().linger(LINGER);
        } else {
            keys.barrierAfterRun();
        }
    }
}
