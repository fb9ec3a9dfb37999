package io.verbs4j.perf.verify;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CriteriaTest {
    @ParameterizedTest
    @CsvSource({"196.07, 200, 4096, false", "98.38, 100, 4096, false", "81, 100, 4096, true", "89, 100, 1024, false"})
    void healthyLinksPassAndHalfTheirRateFails(double measured, double link, int mtu, boolean gpu) {
        assertThat(new Criteria(0, 0, 0, 0, gpu, false).least(link, mtu)).isStrictlyBetween(0.7 * link, measured);
    }

    @Test
    void aGivenMarkReplacesTheDefaultAndTheStricterSideCounts() {
        Criteria absolute = new Criteria(0, 1, 0, 0, false, false);

        assertThat(absolute.least(200, 4096)).isEqualTo(1);
        assertThat(absolute.and(new Criteria(50, 0, 0, 0, false, false)).least(200, 1024))
                .isEqualTo(100);
    }
}
