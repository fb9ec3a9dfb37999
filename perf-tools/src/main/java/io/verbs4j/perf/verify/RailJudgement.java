package io.verbs4j.perf.verify;

import com.fasterxml.jackson.annotation.JsonValue;
import io.verbs4j.perf.compare.Expectation;
import io.verbs4j.perf.host.PortCounters;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.verify.RailMeasurement.Bandwidth;
import io.verbs4j.perf.verify.RailMeasurement.Problem;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The judgement of one rail. Its outcome is cheap to find, and its sentences are made only on demand, since a large cluster
 * has millions of rails that pass.
 */
public final class RailJudgement {
    /** The name of the findings that repeat a side's warnings. */
    public static final String CONDITIONS = "conditions";

    /** What became of the rail. */
    public enum Outcome {
        PASSED,
        /** The test was cut short or starved of CPU time, or a management port fell short. The network is not blamed. */
        NOT_JUDGED,
        SLOW,
        UNREACHABLE,
        BROKEN;

        /** Returns the word that JSON has for it. */
        @JsonValue
        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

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

    /** Returns whether it probably serves management, where RDMA is often blocked and other traffic is in the way. */
    public boolean isMinor() {
        return expected.client().minor() || expected.server().minor();
    }

    /** Returns what the network did, apart from its {@linkplain #physicalErrors physical errors}. */
    public Outcome outcome() {
        Outcome outcome = strictOutcome();
        return isExcused(outcome) ? Outcome.NOT_JUDGED : outcome;
    }

    private boolean isExcused(Outcome outcome) {
        return isMinor() && (outcome == Outcome.SLOW || outcome == Outcome.UNREACHABLE);
    }

    private Outcome strictOutcome() {
        Problem problem = measured.problem();
        if (problem != null) {
            return problem.check() == Check.PING && problem.culprit() == null ? Outcome.UNREACHABLE : Outcome.BROKEN;
        }
        Outcome worst = measured.passed().size() == Check.values().length ? Outcome.PASSED : Outcome.NOT_JUDGED;
        for (Bandwidth bandwidth : Arrays.asList(measured.write(), measured.read())) {
            Outcome outcome = bandwidth == null ? Outcome.NOT_JUDGED : outcomeOf(bandwidth);
            worst = outcome.compareTo(worst) > 0 ? outcome : worst;
        }
        return worst;
    }

    private Outcome outcomeOf(Bandwidth bandwidth) {
        PassMarks marks = marks(bandwidth);
        return marks.alone() == 0
                ? Outcome.NOT_JUDGED
                : switch (marks.grade(bandwidth)) {
                    case PASSED, PASSED_ONLY_ALONE -> Outcome.PASSED;
                    case STARVED -> Outcome.NOT_JUDGED;
                    case SLOW, SLOW_UNDER_LOAD -> Outcome.SLOW;
                };
    }

    private PassMarks marks(Bandwidth bandwidth) {
        return marks(criteria, measured.mtu(), bandwidth.pcieShare());
    }

    private PassMarks marks(Criteria wanted, int mtu, double pcieShare) {
        boolean software = ports.client().software() || ports.server().software();
        return PassMarks.of(wanted, expected, software, mtu, pcieShare);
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
                                "The peer's options lowered the pass mark of %s from %.1f to %.1f Gb/s. To hold it, set a mark on this side.",
                                name(),
                                ours,
                                used)));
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
        Outcome outcome = strictOutcome();
        return (outcome == Outcome.PASSED || isExcused(outcome))
                && physicalErrors(Side.CLIENT).isEmpty()
                && physicalErrors(Side.SERVER).isEmpty();
    }

    /** Returns whether something is known to be wrong with it. A rail that could not be judged neither passes nor is faulty. */
    boolean isFaulty() {
        return outcome().compareTo(Outcome.NOT_JUDGED) > 0
                || physicalErrors(Side.CLIENT).isPresent()
                || physicalErrors(Side.SERVER).isPresent();
    }

    /** Returns whether {@link #findings} may have anything but passes. */
    public boolean isRemarkable() {
        return !passed()
                || strictOutcome() != Outcome.PASSED
                || !measured.warnings().isEmpty()
                || Stream.of(measured.write(), measured.read())
                        .anyMatch(bandwidth -> bandwidth != null && bandwidth.alone() != null);
    }

    /** Returns a sentence about a side's port if errors of the cable grew on it. The sentence does not name the host. */
    public Optional<String> physicalErrors(Side side) {
        return physicalErrors(ports.at(side), measured.ends().at(side).counters());
    }

    /** Is like the other method, given how a port's counters grew. */
    public static Optional<String> physicalErrors(PortInfo port, Map<String, Long> counters) {
        String grown = counters.isEmpty() ? "" : PortCounters.describe(counters, PortCounters::isPhysical, "+");
        return grown.isEmpty()
                ? Optional.empty()
                : Optional.of(port.name() + " had physical errors during the test: " + grown
                        + ". Reseat or replace its cable or transceiver.");
    }

    /** Returns the failures' causes first, and then each check in its order. */
    public List<Finding> findings() {
        RailMessages messages = new RailMessages(measured, ports, pair.names());
        List<Finding> findings = new ArrayList<>();
        for (Side side : Side.values()) {
            physicalErrors(side).ifPresent(text -> findings.add(Finding.fail("counters", messages.on(side, text))));
        }
        measured.warnings()
                .forEach(remark -> findings.add(Finding.warn(CONDITIONS, messages.on(remark.side(), remark.text()))));
        List<Finding> checks = new ArrayList<>();
        for (Check check : measured.passed()) {
            Bandwidth bandwidth = check == Check.WRITE_BANDWIDTH
                    ? measured.write()
                    : check == Check.READ_BANDWIDTH ? measured.read() : null;
            checks.add(
                    bandwidth == null
                            ? messages.passed(check)
                            : messages.bandwidth(check, bandwidth, marks(bandwidth)));
        }
        Problem problem = measured.problem();
        if (problem != null) {
            checks.add(messages.failed(problem));
        }
        boolean excused = isExcused(strictOutcome());
        for (Finding finding : checks) {
            findings.add(
                    excused && finding.status() == Finding.Status.FAIL
                            ? Finding.warn(
                                    finding.check(),
                                    finding.detail()
                                            + " This slow port probably serves management, so it fails nothing.")
                            : finding);
        }
        return findings;
    }

    public Figures figures() {
        Bandwidth write = measured.write();
        Bandwidth read = measured.read();
        return new Figures(
                write == null ? null : write.loaded().client().gbps(),
                read == null ? null : read.loaded().client().gbps(),
                measured.passed().contains(Check.WRITE_LATENCY) ? measured.writeUsec() : null,
                measured.passed().contains(Check.READ_LATENCY) ? measured.readUsec() : null,
                write == null ? null : write.loaded().server().gbps(),
                read == null ? null : read.loaded().server().gbps());
    }
}
