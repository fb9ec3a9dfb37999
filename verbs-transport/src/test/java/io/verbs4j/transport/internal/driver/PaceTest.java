package io.verbs4j.transport.internal.driver;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class PaceTest {
    private static final Duration QUICK = Duration.ofNanos(5_000);

    private final Pace pace = new Pace();

    private void run(int times, Duration each) {
        for (int count = 0; count < times; count++) {
            pace.record(each.toNanos(), 1);
        }
    }

    @Test
    void newCodeIsNotTrusted() {
        run(3, QUICK);

        assertThat(pace.isQuick()).isFalse();
        assertThat(pace.isUsuallyQuick()).isFalse();
    }

    @Test
    void oneLongRunCostsThePollingThreadButNotTheKeptOnes() {
        run(2000, QUICK);
        run(1, Duration.ofMinutes(1));

        assertThat(pace.isQuick()).isFalse();
        assertThat(pace.isUsuallyQuick()).isTrue();
    }

    @Test
    void codeThatLosesItsCoreNowAndThenKeepsItsThreads() {
        run(100, QUICK);
        for (int round = 0; round < 1000; round++) {
            run(2, Duration.ofMillis(4));
            assertThat(pace.isUsuallyQuick()).isTrue();
            run(50, QUICK);
        }
    }

    @Test
    void codeThatTurnsSlowLosesItsThreadsHoweverLongItWasQuick() {
        run(1_000_000, QUICK);
        run(2, Duration.ofMillis(200));
        assertThat(pace.isUsuallyQuick()).isFalse();

        run(1000, Duration.ofMillis(200));
        run(16, QUICK);
        assertThat(pace.isUsuallyQuick()).isTrue();
    }
}
