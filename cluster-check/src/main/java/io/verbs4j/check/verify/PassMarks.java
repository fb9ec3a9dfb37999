package io.verbs4j.check.verify;

import io.verbs4j.check.baseline.Expectation;
import io.verbs4j.check.verify.RailMeasurement.Bandwidth;
import io.verbs4j.check.verify.RailMeasurement.Sample;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The rates in Gb/s that a rail must reach.
 *
 * @param link the nominal rate that the slower of its two ports should have; 0 if it is unknown
 * @param alone the mark for one direction with no other rail running; 0 if it cannot be known
 *
 * @param floor below this rate under load, the rail fails even if it reaches its mark alone
 * @param limitedByPcie whether the marks follow a PCIe link, and not the link
 * @param together the mark for the sum of the EFAs that were loaded at once; 0 on other networks
 */
record PassMarks(double link, double alone, double floor, boolean limitedByPcie, double together) {
    private static final double USUAL_SHARE = 0.90;
    private static final double GPU_SHARE = 0.75;

    /** In both directions at once, acknowledgements and read requests take some of each link and of each PCIe slot. */
    private static final double BOTH_WAYS_SHARE = 0.9;

    /** RoCE v2's bytes on the wire for each packet, beyond its payload. */
    private static final double OVERHEAD = 82;

    private static final double LEAST_OF_EVEN_SHARE = 0.25;

    private static final int FULL_MTU = 4096;

    /** This leaves room for a clock that runs a little slow. */
    private static final double ABOVE_LINK = 1.05;

    enum Grade {
        PASSED,
        /** It passed alone. Under load the process lacked the cores to show more. */
        PASSED_ONLY_ALONE,
        /** The process lacked the cores to reach the mark, even alone, so nothing is known of the network. */
        STARVED,
        /** The figure is above what the link carries, so it cannot be one of the network. */
        IMPOSSIBLE,
        SLOW_UNDER_LOAD,
        SLOW
    }

    /** The rates of a software device follow the CPU, so its load shows nothing about the network. */
    static PassMarks of(
            Criteria criteria,
            Both<Expectation> ports,
            Both<MemoryPath> paths,
            boolean software,
            int mtu,
            double pcieShare) {
        double link = Math.min(ports.client().rate(), ports.server().rate());
        double efficiency = (mtu / (mtu + OVERHEAD)) / (FULL_MTU / (FULL_MTU + OVERHEAD));
        double wire = Math.min(ports.client().dataRate(), ports.server().dataRate()) * efficiency;
        double pcie =
                Math.min(paths.client().limit(ports.client()), paths.server().limit(ports.server()));
        double share = shareOf(criteria);
        boolean given = criteria.percent() > 0 || criteria.gigabits() > 0;
        double alone =
                given ? Math.max(criteria.gigabits(), link * criteria.percent() / 100) : share * Math.min(wire, pcie);
        double shared = Math.min(alone, share * orUnlimited(pcieShare));
        return new PassMarks(link, alone, software ? 0 : BOTH_WAYS_SHARE * shared, !given && pcie < wire, 0);
    }

    private static double shareOf(Criteria criteria) {
        return criteria.gpu() ? GPU_SHARE : USUAL_SHARE;
    }

    /** An instance need not share its bandwidth evenly. So if the sum passes, a device is judged alone, and under load it must only not starve. */
    PassMarks sharing(RailMeasurement.@Nullable Sum sum, Criteria criteria) {
        if (sum == null) {
            return this;
        }
        double mark = BOTH_WAYS_SHARE * Math.min(shareOf(criteria) * orUnlimited(sum.expected()), alone * sum.rails());
        double even = mark / Math.max(1, sum.rails());
        return new PassMarks(link, alone, sum.gbps() >= mark ? LEAST_OF_EVEN_SHARE * even : even, limitedByPcie, mark);
    }

    private static double orUnlimited(double rate) {
        return rate > 0 ? rate : Double.POSITIVE_INFINITY;
    }

    Grade grade(Bandwidth measured) {
        Sample underLoad = measured.slower();
        // An EFA with an older driver reports 100 Gb/s, whatever it carries.
        if (floor > 0 && link > 0 && measured.sum() == null && measured.fastest() > ABOVE_LINK * link) {
            return Grade.IMPOSSIBLE;
        }
        if (underLoad.gbps() >= alone) {
            return Grade.PASSED;
        }
        Sample retest = Objects.requireNonNullElse(measured.alone(), underLoad);
        if (retest.gbps() < alone) {
            return retest.potential() >= alone && alone <= link ? Grade.STARVED : Grade.SLOW;
        }
        if (underLoad.gbps() >= floor) {
            return Grade.PASSED;
        }
        return measured.loaded().stream().allMatch(sample -> sample.potential() >= floor)
                ? Grade.PASSED_ONLY_ALONE
                : Grade.SLOW_UNDER_LOAD;
    }
}
