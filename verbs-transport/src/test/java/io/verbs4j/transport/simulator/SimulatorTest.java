package io.verbs4j.transport.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Runs the production engine on a simulated network. {@code -Dsimulator.seeds} and {@code -Dsimulator.firstSeed} choose the runs. */
class SimulatorTest {
    private static final long FIRST_SEED = Long.getLong("simulator.firstSeed", 1);
    private static final long SEEDS = Long.getLong("simulator.seeds", 15_000);

    @Test
    void noSeedBreaksAPromise() {
        assertThatNoException()
                .isThrownBy(() -> LongStream.range(FIRST_SEED, FIRST_SEED + SEEDS)
                        .parallel()
                        .forEach(Simulation::run));
    }

    @Test
    void theSeedAloneDecidesARun() {
        assertThat(LongStream.range(0, 200).map(Simulation::run).toArray())
                .doesNotHaveDuplicates()
                .isEqualTo(LongStream.range(0, 200).map(Simulation::run).toArray());
    }
}
