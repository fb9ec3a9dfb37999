package io.verbs4j.check.verify;

import io.verbs4j.Operation;
import io.verbs4j.check.baseline.Expectation;
import io.verbs4j.check.verify.RailMeasurement.Bandwidth;
import io.verbs4j.check.verify.RailMeasurement.Sample;
import io.verbs4j.tools.host.PcieLink;
import io.verbs4j.tools.host.PortInfo;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Measures the bandwidth of a group of connected rails, all at once and both ways, and retests those that fall short. */
record LoadTest(RailGroup group, Criteria criteria, Traffic traffic) {
    private static final Duration RETEST_LENGTH = Duration.ofSeconds(1);

    /** A retest that comes this near to its mark gets one more try. */
    private static final double NEAR_MISS = 0.95;

    /** A virtual machine's clock may stand still for a moment, which raises one figure above the link's rate. */
    private static final int MAX_REPEATS_OF_IMPOSSIBLE = 2;

    /**
     * What one side saw of a load.
     *
     * @param receiverStarved the share of the time in which the thread that takes the peer's sends had no core
     */
    record Part(Sample posted, double receiverStarved) {
        Sample with(Part peer) {
            return new Sample(posted.gbps(), Math.min(1, posted.starved() + peer.receiverStarved));
        }
    }

    void run(Check check) {
        List<Rail> loaded = group.working();
        measure(check, loaded);
        for (int repeat = 0;
                repeat < MAX_REPEATS_OF_IMPOSSIBLE
                        && group.working().stream().anyMatch(rail -> grade(rail, check) == PassMarks.Grade.IMPOSSIBLE);
                repeat++) {
            measure(check, loaded);
        }
        for (Rail rail : group.working()) {
            boolean slowAlready =
                    check == Check.READ_BANDWIDTH && grade(rail, Check.WRITE_BANDWIDTH) == PassMarks.Grade.SLOW;
            if (grade(rail, check) != PassMarks.Grade.PASSED && !slowAlready) {
                retestAlone(rail, check);
            }
        }
        if (group.working().stream().anyMatch(rail -> grade(rail, check) == PassMarks.Grade.SLOW_UNDER_LOAD)) {
            Map<Rail, Both<Sample>> again = loadAll(check);
            again.forEach((rail, samples) -> rail.bandwidths.put(
                    check, bandwidth(rail, check).withRepeat(samples, InstanceSum.of(rail, again))));
        }
        group.notePassed(check);
    }

    private void measure(Check check, List<Rail> loaded) {
        Map<Rail, Both<Sample>> all = loadAll(check);
        all.forEach((rail, samples) -> rail.bandwidths.put(
                check,
                new Bandwidth(
                        samples,
                        null,
                        pcieShare(rail, loaded),
                        rail.open().spec.queuePairs(),
                        InstanceSum.of(rail, all))));
    }

    private Map<Rail, Both<Sample>> loadAll(Check check) {
        return load(group, check, criteria.length(), true);
    }

    private static Map<Rail, Both<Sample>> load(RailGroup rails, Check check, Duration length, boolean posts) {
        Map<Rail, Both<Sample>> samples = new LinkedHashMap<>();
        rails.measure(check, limitOf(length), Part.class, rail -> takePart(rail.open(), check, length, posts))
                .forEach((rail, parts) -> samples.put(
                        rail,
                        new Both<>(
                                parts.client().with(parts.server()),
                                parts.server().with(parts.client()))));
        return samples;
    }

    private static Part takePart(RailEndpoint endpoint, Check check, Duration length, boolean posts) {
        Operation operation = endpoint.operationOf(check);
        long start = System.nanoTime();
        long starvedBefore = endpoint.nanosOfStarvedReceiver();
        Sample posted = posts ? new LoadLoop(endpoint, operation).measure(length) : new Sample(0, 0);
        if (operation != Operation.SEND) {
            return new Part(posted, 0);
        }
        while (System.nanoTime() - start < length.toNanos()) {
            LockSupport.parkNanos(length.toNanos() / 10);
        }
        return new Part(
                posted,
                (double) (endpoint.nanosOfStarvedReceiver() - starvedBefore) / (double) (System.nanoTime() - start));
    }

    /** Allows for the warm-up, and for a lossy rail's last requests. */
    private static Duration limitOf(Duration length) {
        return length.multipliedBy(2).plus(RailEndpoint.TRANSFER_LIMIT);
    }

    /** Retests each direction that fell short, the slower first, until one fails again. */
    private void retestAlone(Rail rail, Check check) {
        Bandwidth measured = bandwidth(rail, check);
        PassMarks marks = marks(rail, measured);
        List<Sample> retests = new ArrayList<>();
        for (Side sender : List.of(measured.slowerSide(), measured.slowerSide().other())) {
            if (measured.loaded().at(sender).gbps() < marks.alone()
                    && retests.stream().allMatch(sample -> sample.gbps() >= marks.alone())) {
                Optional<Sample> retest = oneWay(rail, check, sender);
                if (retest.filter(sample ->
                                sample.gbps() < marks.alone() && sample.potential() >= NEAR_MISS * marks.alone())
                        .isPresent()) {
                    retest = Stream.concat(retest.stream(), oneWay(rail, check, sender).stream())
                            .max(Comparator.comparingDouble(Sample::gbps));
                }
                retest.ifPresent(retests::add);
            }
        }
        retests.stream()
                .min(Comparator.comparingDouble(Sample::gbps))
                .ifPresent(lowest -> rail.bandwidths.put(check, measured.withAlone(lowest)));
    }

    private Optional<Sample> oneWay(Rail rail, Check check, Side sender) {
        boolean sending = group.steps().side() == sender;
        return Optional.ofNullable(load(new RailGroup(group.steps(), List.of(rail)), check, RETEST_LENGTH, sending)
                        .get(rail))
                .map(samples -> samples.at(sender));
    }

    private static Bandwidth bandwidth(Rail rail, Check check) {
        return Objects.requireNonNull(rail.bandwidths.get(check));
    }

    private PassMarks.Grade grade(Rail rail, Check check) {
        return marks(rail, bandwidth(rail, check)).grade(bandwidth(rail, check));
    }

    /** These follow the links as they are. A link that should be faster fails by comparison, and needs no retest. */
    private PassMarks marks(Rail rail, Bandwidth measured) {
        return PassMarks.of(
                        criteria,
                        rail.ports.map(port -> Expectation.of("", port, port)),
                        rail.memoryPaths,
                        rail.ports.stream().anyMatch(PortInfo::software),
                        traffic.mtuBetween(rail.ports.client(), rail.ports.server()),
                        measured.pcieShare())
                .sharing(measured.sum(), criteria);
    }

    /** The ports of one card share its slot. Cards under one PCIe switch share its way to host memory, but not to a GPU. */
    private static double pcieShare(Rail rail, List<Rail> loaded) {
        DoubleSummaryStatistics shares = new DoubleSummaryStatistics();
        for (Side side : Side.values()) {
            PcieLink own = rail.ports.at(side).pcie();
            List<PcieLink> all = loaded.stream()
                    .flatMap(other -> Stream.ofNullable(other.ports.at(side).pcie()))
                    .toList();
            if (own != null) {
                long inSlot = all.stream()
                        .filter(other -> other.slot().equals(own.slot()))
                        .count();
                long underRoot = all.stream()
                        .filter(other -> other.rootPort().equals(own.rootPort()))
                        .count();
                if (inSlot > 1 && own.gbps() > 0 && rail.memoryPaths.at(side) != MemoryPath.DATA_DIRECT) {
                    shares.accept(own.gbps() / inSlot);
                }
                if (underRoot > 1 && own.rootPortGbps() > 0 && rail.memoryPaths.at(side) == MemoryPath.THROUGH_CPU) {
                    shares.accept(own.rootPortGbps() / underRoot);
                }
            }
        }
        return shares.getCount() == 0 ? 0 : shares.getMin();
    }
}
