package io.verbs4j.check.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.baseline.Expectation;
import io.verbs4j.check.baseline.RailCount;
import io.verbs4j.tools.host.PcieLink;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The marks against the published figures of real machines. docs/verdicts.md has their sources. A PCIe speed of 0 is hidden or not published. */
class RealMachinesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        DGX Spark                        | 200 | 1024 | 32 | 4  | 32 | false | THROUGH_CPU | 109.11
        Strix Halo with Intel E810       | 100 | 4096 | 16 | 4  | 16 | false | THROUGH_CPU | 50.64
        OCI bare metal                   | 100 | 4096 | 0  | 0  | 0  | false | THROUGH_CPU | 98.01
        Azure ND GB300 v6, host memory   | 800 | 4096 | 0  | 0  | 0  | false | THROUGH_CPU | 440
        Azure ND GB300 v6, no Data Direct| 800 | 4096 | 64 | 16 | 32 | true  | THROUGH_CPU | 448
        Azure ND GB300 v6, Data Direct   | 800 | 4096 | 64 | 16 | 32 | true  | DATA_DIRECT | 640
        Azure HC44rs                     | 100 | 4096 | 0  | 0  | 0  | false | THROUGH_CPU | 95
        Azure HB120rs v3                 | 200 | 4096 | 0  | 0  | 0  | false | THROUGH_CPU | 190
        Azure HB176rs v4                 | 400 | 4096 | 0  | 0  | 0  | false | THROUGH_CPU | 390
        Azure NDm A100 v4                | 200 | 4096 | 0  | 0  | 0  | true  | BESIDE_GPU  | 185
        Azure ND H100 v5                 | 400 | 4096 | 0  | 0  | 0  | true  | BESIDE_GPU  | 380
        Azure ND GB200 v6                | 400 | 4096 | 0  | 0  | 0  | true  | THROUGH_CPU | 360
        OCI BM.GPU.H100.8                | 200 | 4096 | 0  | 0  | 0  | false | THROUGH_CPU | 192
        OCI BM.GPU.H200.8                | 400 | 4096 | 0  | 0  | 0  | false | THROUGH_CPU | 384
        ConnectX-7 in sichek's table     | 400 | 4096 | 32 | 16 | 32 | false | THROUGH_CPU | 360
        """)
    void passesWhenHealthyAndFailsAtHalfItsRate(
            String machine,
            double link,
            int mtu,
            double cardSpeed,
            int lanes,
            double pathSpeed,
            boolean gpu,
            MemoryPath path,
            double healthy) {
        Expectation port =
                new Expectation("", link, link, PcieLink.gbps(cardSpeed, lanes), PcieLink.gbps(pathSpeed, lanes));
        PassMarks marks = PassMarks.of(
                new Criteria(0, 0, 0, RailCount.ANY, gpu, false, false),
                new Both<>(port, port),
                new Both<>(path, path),
                false,
                mtu,
                0);

        assertThat(marks.grade(measured(healthy, healthy, 0))).as(machine).isEqualTo(PassMarks.Grade.PASSED);
        assertThat(marks.grade(measured(healthy / 2, healthy / 2, 0)))
                .as(machine)
                .isEqualTo(PassMarks.Grade.SLOW);
    }

    /** In gpud's capture of a Dell H100 server, a card of 400 Gb/s shares a root port of 32 GT/s x16 with two ports of 100. */
    @ParameterizedTest
    @CsvSource({"390, PASSED", "130, SLOW"})
    void aCardThatSharesItsRootPortIsHeldToItsFullMarkAlone(double alone, PassMarks.Grade grade) {
        double root = PcieLink.gbps(32, 16);
        Expectation port = new Expectation("", 400, 400, root, root);
        PassMarks marks = PassMarks.of(
                Criteria.DEFAULT,
                new Both<>(port, port),
                new Both<>(MemoryPath.THROUGH_CPU, MemoryPath.THROUGH_CPU),
                false,
                4096,
                root / 3);

        assertThat(marks.grade(measured(130, alone, root / 3))).isEqualTo(grade);
    }

    private static RailMeasurement.Bandwidth measured(double loaded, double alone, double pcieShare) {
        RailMeasurement.Sample sample = new RailMeasurement.Sample(loaded, 0);
        return new RailMeasurement.Bandwidth(
                new Both<>(sample, sample), new RailMeasurement.Sample(alone, 0), pcieShare, 4, null);
    }
}
