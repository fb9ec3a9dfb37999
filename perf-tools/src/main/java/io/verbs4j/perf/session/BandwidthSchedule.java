package io.verbs4j.perf.session;

import io.verbs4j.perf.connect.Endpoint;
import io.verbs4j.perf.connect.Endpoint.Share;
import io.verbs4j.perf.connect.KeyExchange;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.connect.ResultExchange;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.result.Bandwidth;
import io.verbs4j.perf.run.BandwidthLoop;
import io.verbs4j.perf.run.Window;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The client posts; the server waits, then prints the client's last row. */
final class BandwidthSchedule extends Schedule<BandwidthLoop> {
    private @Nullable Bandwidth lastRow;

    BandwidthSchedule(Stage stage) {
        super(stage);
    }

    @Override
    BandwidthLoop newLoop(Endpoint endpoint, Share share, Load load, Opening opening, boolean rehearsal) {
        return new BandwidthLoop(share, plan.tool().verb(), load, opening);
    }

    @Override
    void beforeConnecting(KeyExchange keys) {}

    @Override
    void reportRow(List<BandwidthLoop> loops, int size, @Nullable Window window) {
        Bandwidth row = window == null
                ? BandwidthLoop.result(loops, size)
                : new Bandwidth(size, window.messages(), 0, window.perSecond());
        stage.report().row(row);
        lastRow = row;
    }

    @Override
    void finish(KeyExchange keys) {
        keys.barrierAfterRun();
        if (lastRow == null) {
            stage.report().row(ResultExchange.receive(stage.channel()));
        } else {
            ResultExchange.send(stage.channel(), lastRow, plan.unit());
        }
        keys.barrier();
    }
}
