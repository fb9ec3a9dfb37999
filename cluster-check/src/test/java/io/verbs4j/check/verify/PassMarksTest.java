package io.verbs4j.check.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.baseline.Expectation;
import io.verbs4j.check.baseline.RailCount;
import io.verbs4j.check.verify.RailMeasurement.Bandwidth;
import io.verbs4j.check.verify.RailMeasurement.Sample;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PassMarksTest {
    private static PassMarks marks(
            Criteria criteria, double link, double data, double pcie, int mtu, double pcieShare) {
        Expectation port = new Expectation("", link, data, pcie, pcie);
        return PassMarks.of(
                criteria,
                new Both<>(port, port),
                new Both<>(MemoryPath.THROUGH_CPU, MemoryPath.THROUGH_CPU),
                false,
                mtu,
                pcieShare);
    }

    /** The last two are a QDR link, and a 200 Gb/s card in a PCIe 3 slot. */
    @ParameterizedTest
    @CsvSource({
        "196.07, 200, 200, 0, 4096, false",
        "98.38, 100, 100, 0, 4096, false",
        "81, 100, 100, 0, 4096, true",
        "89, 100, 100, 0, 1024, false",
        "30, 40, 32, 0, 4096, false",
        "100, 200, 200, 103, 4096, false"
    })
    void healthyLinksPassAndHalfTheirRateFails(
            double measured, double link, double data, double pcie, int mtu, boolean gpu) {
        assertThat(marks(new Criteria(0, 0, 0, RailCount.ANY, gpu, false, false), link, data, pcie, mtu, 0)
                        .alone())
                .isStrictlyBetween(0.8 * measured, measured);
    }

    @Test
    void aGivenMarkReplacesTheDefaultAndTheStricterSideCounts() {
        Criteria absolute = new Criteria(0, 1, 0, RailCount.ANY, false, false, false);
        Criteria both = absolute.and(new Criteria(50, 0, 0, RailCount.ANY, false, false, false));

        assertThat(marks(absolute, 200, 200, 0, 4096, 0).alone()).isEqualTo(1);
        assertThat(marks(both, 200, 200, 0, 1024, 0).alone()).isEqualTo(100);
    }

    @ParameterizedTest
    @CsvSource({
        "95,    0,    0,    0,    0,  PASSED",
        "89.98, 0,    97,   0,    0,  PASSED",
        "89.98, 0,    89.9, 0,    0,  SLOW",
        "50,    0,    97,   0,    0,  SLOW_UNDER_LOAD",
        "50,    0,    97,   0,    52, PASSED",
        "50,    0,    50,   0,    52, SLOW",
        "120,   0,    0,    0,    0,  IMPOSSIBLE",
        "50,    0.48, 97,   0,    0,  PASSED_ONLY_ALONE",
        "50,    0.48, 50,   0.48, 0,  STARVED",
        "20,    0.48, 20,   0.48, 0,  SLOW"
    })
    void gradesByTheRetestAndByTheTimeWithoutACore(
            double loaded, double starved, double alone, double starvedAlone, double pcieShare, PassMarks.Grade grade) {
        Bandwidth measured = new Bandwidth(
                new Both<>(new Sample(97, 0), new Sample(loaded, starved)),
                alone == 0 ? null : new Sample(alone, starvedAlone),
                pcieShare,
                4,
                null);

        assertThat(marks(Criteria.DEFAULT, 100, 100, 0, 4096, pcieShare).grade(measured))
                .isEqualTo(grade);
    }
}
