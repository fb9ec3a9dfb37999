package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.StandIn;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * No sequence of calls crashes the JVM. The stand-in aborts if it sees memory outside an open region or a destroyed
 * object, and faults if a buffer is gone when its completion is polled.
 */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MisuseTest {
    private static final int STEPS = 20_000;

    @RegisterExtension
    final StandIn standIn = new StandIn();

    static LongStream seeds() {
        long first = Long.getLong("misuse.firstSeed", 0);
        return LongStream.range(first, first + Long.getLong("misuse.seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void oneThread(long seed) throws Exception {
        misuse(seed, 1);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void racingThreads(long seed) throws Exception {
        misuse(seed, 4);
    }

    private void misuse(long seed, int threads) throws Exception {
        standIn.set("STRICT", 1);
        Misuse misuse = new Misuse(STEPS, threads > 1);
        List<Future<?>> runs = new ArrayList<>();
        try (ExecutorService pool = Executors.newFixedThreadPool(threads)) {
            for (int thread = 0; thread < threads; thread++) {
                long own = seed * threads + thread;
                runs.add(pool.submit(() -> {
                    misuse.run(own, STEPS);
                    if (own == seed * threads) {
                        misuse.device.close(); // under the others' feet
                    }
                    return null;
                }));
            }
        }
        for (Future<?> run : runs) {
            run.get();
        }
        assertThat(misuse.completions).hasValueGreaterThan(100);
        assertThat(misuse.refusals).hasValueGreaterThan(100);
        assertThat(standIn.liveObjects()).isZero();
    }
}
