package io.verbs4j.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Waits for something that another thread does and does not announce. */
public final class Wait {
    private Wait() {}

    /** Returns once the condition holds, and fails the test if that takes as long as the limit. */
    public static void until(BooleanSupplier condition, Duration limit) throws InterruptedException {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); Thread.sleep(10)) {
            assertThat(Duration.ofNanos(System.nanoTime() - start))
                    .as("The wait's length")
                    .isLessThan(limit);
        }
    }
}
