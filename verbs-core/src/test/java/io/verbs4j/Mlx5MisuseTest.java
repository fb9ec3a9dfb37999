package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Mlx5Rig;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The calls of {@link MisuseTest} crash neither the real provider nor the rig, which ends on a malformed request. */
@Mlx5Rig.Required
class Mlx5MisuseTest {
    @ParameterizedTest
    @MethodSource("io.verbs4j.MisuseTest#seeds")
    void oneThreadOrFour(long seed) throws Exception {
        int threads = seed % 2 == 0 ? 1 : 4;
        Misuse misuse = new Misuse(10_000, threads > 1, false);

        misuse.runOn(threads, seed);

        assertThat(misuse.completions).hasPositiveValue();
        assertThat(misuse.refusals).hasValueGreaterThan(100);
    }
}
