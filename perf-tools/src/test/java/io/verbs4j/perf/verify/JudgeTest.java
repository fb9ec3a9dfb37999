package io.verbs4j.perf.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.verify.CheckOutcome.Failed;
import io.verbs4j.perf.verify.CheckOutcome.Measured;
import io.verbs4j.perf.verify.RailMeasurement.CheckRun;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Judging needs no device: made-up measurements go in, and findings come out. */
class JudgeTest {
    private static final Rail PORT = new Rail("192.0.2.0/24", "mlx5_0", 1, 3, 200, 4096);

    private static RailResult judge(boolean weAreClient, CheckRun... runs) {
        return new Judge(new Criteria(0, 0, 0, 0, false, false), weAreClient)
                .judgeRail(new RailMeasurement(new Rail.Shared("rail", PORT, PORT), List.of(runs), Map.of(), Map.of()));
    }

    private static Measured measured(double figure, String... warnings) {
        return new Measured(figure, List.of(warnings));
    }

    @Test
    void theClientsFigureCountsOnBothSides() {
        CheckRun run = new CheckRun(Check.WRITE_BANDWIDTH, measured(195), measured(100));

        assertThat(judge(true, run).passed()).isTrue();
        assertThat(judge(false, run).passed()).isFalse();
        assertThat(judge(false, run).figures()).isEqualTo(new Figures(100.0, null, null, null));
    }

    @Test
    void eachSidesWarningIsReportedOnce() {
        RailResult result = judge(
                true,
                new CheckRun(Check.WRITE_LATENCY, measured(2, "Throttled."), measured(2, "Slow clock.")),
                new CheckRun(Check.READ_LATENCY, measured(4, "Throttled."), measured(0)));

        assertThat(result.findings())
                .extracting(Finding::detail)
                .containsExactly("Throttled.", "At the peer: Slow clock.", "2 usec", "4 usec");
    }

    @Test
    void theSideThatKnowsTheCauseExplainsAFailure() {
        Failed cause = new Failed("No memory.", false);
        Failed consequence = new Failed("The peer at 192.0.2.1 left.", true);

        assertThat(judge(true, new CheckRun(Check.PING, cause, consequence)).findings())
                .containsExactly(Finding.fail("ping", "No memory."));
        assertThat(judge(true, new CheckRun(Check.PING, consequence, cause)).findings())
                .containsExactly(Finding.fail("ping", "At the peer: No memory."));
        assertThat(judge(true, new CheckRun(Check.PING, consequence, measured(0)))
                        .findings())
                .containsExactly(Finding.fail("ping", consequence.message()));
    }
}
