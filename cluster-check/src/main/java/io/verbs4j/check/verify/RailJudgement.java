package io.verbs4j.check.verify;

import io.verbs4j.check.baseline.Expectation;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Outcome;
import io.verbs4j.check.model.PortFigures;
import io.verbs4j.check.model.Subject;
import io.verbs4j.check.verify.RailMeasurement.Bandwidth;
import io.verbs4j.check.verify.RailMeasurement.Problem;
import io.verbs4j.tools.host.PortInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The judgement of one rail. Its outcome is cheap to find, and its sentences are made only on demand, since a large cluster
 * has millions of rails that pass.
 */
public final class RailJudgement {
    /** The check of the findings that repeat a side's warnings. */
    public static final String CONDITIONS = "conditions";

    private final RailMeasurement measured;
    private final Both<PortInfo> ports;
    private final Both<Expectation> expected;
    private final HostPair pair;
    private final Criteria criteria;

    RailJudgement(RailMeasurement measured, Both<PortInfo> ports, HostPair pair, Criteria criteria) {
        this.measured = measured;
        this.ports = ports;
        this.pair = pair;
        this.criteria = criteria;
        expected = new Both<>(
                pair.baseline().expectation(pair.hosts().client(), ports.client()),
                pair.baseline().expectation(pair.hosts().server(), ports.server()));
    }

    public RailMeasurement measured() {
        return measured;
    }

    public Both<PortInfo> ports() {
        return ports;
    }

    /** Returns the rail's name, which is the same on both sides. */
    public String name() {
        return expected.server().rail();
    }

    /** Returns what the network did, apart from its {@linkplain #physicalErrors physical errors}. */
    public Outcome outcome() {
        Problem problem = measured.problem();
        if (problem != null) {
            return problem.action() == Finding.Action.RERUN
                    ? Outcome.NOT_JUDGED
                    : problem.check() == Check.PING && problem.culprit() == null ? Outcome.UNREACHABLE : Outcome.BROKEN;
        }
        List<Check> checks = Check.between(ports);
        Outcome worst = measured.passed().size() == checks.size() ? Outcome.PASSED : Outcome.NOT_JUDGED;
        Bandwidth read = checks.contains(Check.READ_BANDWIDTH) ? measured.read() : measured.write();
        for (Bandwidth bandwidth : Arrays.asList(measured.write(), read)) {
            Outcome outcome = bandwidth == null ? Outcome.NOT_JUDGED : outcomeOf(bandwidth);
            worst = outcome.compareTo(worst) > 0 ? outcome : worst;
        }
        return worst;
    }

    /** Returns whether the data that leave a side's port were slow. */
    public boolean isSlowFrom(Side side) {
        Bandwidth write = measured.write();
        Bandwidth read = measured.read();
        return (write != null && write.loaded().at(side).gbps() < marks(write).alone())
                || (read != null
                        && read.loaded().at(side.other()).gbps() < marks(read).alone());
    }

    /** Returns the rate that a side's port should have. */
    public double rateOf(Side side) {
        return expected.at(side).rate();
    }

    private Outcome outcomeOf(Bandwidth bandwidth) {
        PassMarks marks = marks(bandwidth);
        return marks.alone() == 0
                ? Outcome.NOT_JUDGED
                : switch (marks.grade(bandwidth)) {
                    case PASSED, PASSED_ONLY_ALONE -> Outcome.PASSED;
                    case STARVED, IMPOSSIBLE -> Outcome.NOT_JUDGED;
                    case SLOW, SLOW_UNDER_LOAD -> Outcome.SLOW;
                };
    }

    private PassMarks marks(Bandwidth bandwidth) {
        return marks(criteria, measured.mtu(), bandwidth.pcieShare()).sharing(bandwidth.sum(), criteria);
    }

    private PassMarks marks(Criteria wanted, int mtu, double pcieShare) {
        boolean software = ports.client().software() || ports.server().software();
        return PassMarks.of(
                wanted, expected, measured.ends().map(RailMeasurement.End::memoryPath), software, mtu, pcieShare);
    }

    /** Warns if this side's options alone would have set a higher pass mark. */
    Optional<Finding> markLoweredByPeer(Offer own) {
        double used = marks(criteria, measured.mtu(), 0).alone();
        double ours = marks(own.criteria(), own.traffic().mtuBetween(ports.client(), ports.server()), 0)
                .alone();
        return used >= ours
                ? Optional.empty()
                : Optional.of(Finding.warn(
                        "marks",
                        String.format(
                                Locale.ROOT,
                                "The peer's options lowered the pass mark of %s from %.1f to %.1f Gb/s.",
                                name(),
                                ours,
                                used),
                        "To hold it, set a mark on this side."));
    }

    /** Returns the lowest figure under load, as a percentage of the link's rate. It is 0 if none was measured. */
    public int percentOfLink() {
        double link = Math.min(expected.client().rate(), expected.server().rate());
        return Stream.of(measured.write(), measured.read())
                .filter(Objects::nonNull)
                .mapToInt(bandwidth ->
                        Math.clamp(Math.round(100 * bandwidth.slower().gbps() / link), 0, 100))
                .min()
                .orElse(0);
    }

    public boolean passed() {
        return outcome() == Outcome.PASSED
                && Stream.of(Side.values())
                        .flatMap(side -> physicalErrors(side).stream())
                        .noneMatch(Finding::isFault);
    }

    /** Returns whether {@link #findings} may have anything but passes. */
    public boolean isRemarkable() {
        return !passed()
                || !measured.warnings().isEmpty()
                || Math.max(measured.writeUsec(), measured.readUsec()) >= RailMessages.IMPOSSIBLE_USEC
                || Stream.of(measured.write(), measured.read())
                        .anyMatch(bandwidth -> bandwidth != null && bandwidth.alone() != null);
    }

    /** Judges the errors of a side's cable in this one test. The finding does not name the host. */
    private Optional<Finding> physicalErrors(Side side) {
        RailMeasurement.End end = measured.ends().at(side);
        return end.counters().isEmpty()
                ? Optional.empty()
                : new CableErrors().add(end.counters(), end.seconds()).judge(ports.at(side));
    }

    /** Returns the failures' causes first, and then each check in its order. What neither end is known to cause is filed under this side. */
    public List<Finding> findings(Side own) {
        RailMessages messages = new RailMessages(measured, ports, pair.names());
        Subject both = endAt(own).pairedWith(endAt(own.other()));
        List<Finding> findings = new ArrayList<>();
        for (Side side : Side.values()) {
            physicalErrors(side).ifPresent(errors -> findings.add(pair.on(side, errors.about(endAt(side)))));
        }
        measured.warnings()
                .forEach(remark -> findings.add(pair.on(
                        remark.side(),
                        remark.toFinding(CONDITIONS).about(endAt(remark.side()).withPart(remark.topic())))));
        for (Check check : measured.passed()) {
            Bandwidth bandwidth = check == Check.WRITE_BANDWIDTH
                    ? measured.write()
                    : check == Check.READ_BANDWIDTH ? measured.read() : null;
            findings.add((bandwidth == null
                            ? messages.passed(check)
                            : messages.bandwidth(check, bandwidth, marks(bandwidth)))
                    .about(both));
        }
        RailMeasurement.Remark busy = measured.busy();
        if (busy != null) {
            findings.add(pair.on(
                    busy.side(),
                    Finding.fail(busy.topic(), busy.text(), "Run again when it is idle, or pass --load-busy.")
                            .needing(Finding.Action.RERUN)
                            .about(endAt(busy.side()))));
        }
        Problem problem = measured.problem();
        if (problem != null) {
            Side culprit = problem.culprit();
            findings.add(
                    culprit == null
                            ? messages.failed(problem).about(both)
                            : pair.on(culprit, messages.failed(problem).about(endAt(culprit))));
        }
        return findings;
    }

    private Subject endAt(Side side) {
        return Subject.ofPort(
                        pair.hostAt(side),
                        ports.at(side).device(),
                        ports.at(side).port())
                .onRails(List.of(name()));
    }

    /** Returns the bandwidths of what a side posted under load, and the median latencies. */
    public PortFigures figuresOf(Side side) {
        ToDoubleFunction<@Nullable Bandwidth> gbps = bandwidth ->
                bandwidth == null ? 0 : rounded(bandwidth.loaded().at(side).gbps());
        return new PortFigures(
                gbps.applyAsDouble(measured.write()),
                gbps.applyAsDouble(measured.read()),
                rounded(measured.writeUsec()),
                rounded(measured.readUsec()));
    }

    private static double rounded(double figure) {
        return Math.rint(figure * 1e6) / 1e6;
    }
}
