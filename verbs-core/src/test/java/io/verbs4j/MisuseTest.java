package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.StandIn;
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
        // Racing threads may pair one region's key with another's address, which a device refuses by itself.
        standIn.set("STRICT", threads > 1 ? 2 : 1);
        Misuse misuse = new Misuse(STEPS, threads > 1, true);

        misuse.runOn(threads, seed);

        assertThat(misuse.completions).hasValueGreaterThan(100);
        assertThat(misuse.refusals).hasValueGreaterThan(100);
        assertThat(standIn.liveObjects()).isZero();
    }
}
