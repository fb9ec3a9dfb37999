package io.verbs4j.perf.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.verbs4j.perf.plan.Load;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WindowTest {
    private static final long SECOND = 1_000_000_000;
    private static final long RATE = 200_000_000;

    /** Drives a window with a clock of our own, at a steady rate, from a count that is already large. */
    private static void drive(Window window, long seconds) {
        for (long now = 0, pause = 1; pause > 0 && now <= seconds * SECOND; now += pause) {
            pause = window.advance(new Reading(now, (1L << 40) + now / SECOND * RATE, 0, 0, 0, 0, 0), true);
        }
    }

    @Test
    void fiftySevenHoursKeepTheirFigures() {
        Window window = new Window(new Load.Bound(0, 57 * 3600, 3600, false), false, period -> {});
        drive(window, 58 * 3600);

        Reading counted = window.counted();
        assertThat(counted.completed()).isEqualTo(55 * 3600 * RATE);
        assertThat(counted.perSecond(counted.completed())).isCloseTo(RATE, within(1.0));
    }

    @Test
    void endlessRunReportsEachPeriod() {
        List<Long> periods = new ArrayList<>();
        drive(new Window(new Load.Bound(0, 5, 0, true), false, period -> periods.add(period.completed())), 57 * 3600);
        assertThat(periods).hasSize(57 * 720).containsOnly(5 * RATE);
    }
}
