package io.verbs4j.perf.verify;

import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Decimals;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Turns what was measured into findings. Its methods are pure functions: they use no device, no clock and no network.
 *
 * @param weAreClient whether this side is the client, whose figures count on both sides
 */
record Judge(Criteria agreed, boolean weAreClient) {
    private static final String RAILS = "rails";
    private static final String CONDITIONS = "conditions";
    private static final String AT_THE_PEER = "At the peer: ";

    /** Judges whether the two hosts have the rails in common that they should. */
    List<Finding> judgePairing(HostRails ours, HostRails theirs, List<Rail.Shared> shared) {
        List<Finding> findings = new ArrayList<>();
        if (ours.whyNone() != null) {
            findings.add(Finding.fail(RAILS, "This side has no rail. " + VerifyProtocol.shorten(ours.whyNone())));
        }
        if (theirs.whyNone() != null) {
            findings.add(Finding.fail(RAILS, "The peer has no rail. " + theirs.whyNone()));
        }
        if (!findings.isEmpty()) {
            return findings;
        }
        if (shared.isEmpty()) {
            return List.of(
                    Finding.fail(
                            RAILS,
                            "The two sides share no network: we have " + networks(ours) + ", and the peer "
                                    + networks(theirs)
                                    + ". Attach both to the same ones; if the fabric routes between them, pass --ignore-subnets."));
        }
        untestedPorts("here", ours, shared.stream().map(Rail.Shared::ours).toList())
                .ifPresent(findings::add);
        untestedPorts(
                        "at the peer",
                        theirs,
                        shared.stream().map(Rail.Shared::theirs).toList())
                .ifPresent(findings::add);
        if (shared.size() < agreed.rails()) {
            findings.add(Finding.fail(
                    RAILS,
                    "The two sides share " + shared.size() + " rails, not " + agreed.rails()
                            + ". Run 'verbs4j doctor' on both."));
        }
        return findings;
    }

    private static String networks(HostRails host) {
        return host.rails().stream().map(Rail::network).distinct().collect(Collectors.joining(", "));
    }

    private static Optional<Finding> untestedPorts(String side, HostRails host, List<Rail> paired) {
        List<String> untested = host.rails().stream()
                .map(Rail::portName)
                .distinct()
                .filter(name ->
                        paired.stream().noneMatch(rail -> rail.portName().equals(name)))
                .toList();
        if (untested.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(Finding.warn(
                RAILS,
                "Not tested " + side + ", for want of a counterpart: " + String.join(", ", untested)
                        + ". --rails makes that a failure."));
    }

    RailResult judgeRail(RailMeasurement measurement) {
        // A set, because several checks often raise the same warning.
        Set<Finding> findings = new LinkedHashSet<>();
        Map<Check, Double> figures = new EnumMap<>(Check.class);
        for (RailMeasurement.CheckRun run : measurement.checks()) {
            findings.addAll(warnings(run));
            Optional<String> failure = failure(run);
            if (failure.isPresent()) {
                findings.add(Finding.fail(run.check().label, failure.get()));
            } else if ((weAreClient ? run.ours() : run.theirs()) instanceof CheckOutcome.Measured client) {
                findings.add(judgeFigure(run.check(), client.figure(), measurement.rail()));
                figures.put(run.check(), client.figure());
            }
        }
        return new RailResult(
                measurement.rail(),
                List.copyOf(findings),
                new Figures(
                        figures.get(Check.WRITE_BANDWIDTH),
                        figures.get(Check.READ_BANDWIDTH),
                        figures.get(Check.WRITE_LATENCY),
                        figures.get(Check.READ_LATENCY)),
                measurement.ourCounters(),
                measurement.theirCounters());
    }

    /** Reports only the warnings that were exchanged, so that both sides print the same ones. */
    private static List<Finding> warnings(RailMeasurement.CheckRun run) {
        List<Finding> findings = new ArrayList<>();
        if (run.ours() instanceof CheckOutcome.Measured ours) {
            VerifyProtocol.sentWarning(ours).ifPresent(warning -> findings.add(Finding.warn(CONDITIONS, warning)));
        }
        if (run.theirs() instanceof CheckOutcome.Measured theirs) {
            theirs.warnings().forEach(warning -> findings.add(Finding.warn(CONDITIONS, AT_THE_PEER + warning)));
        }
        return findings;
    }

    /** When both sides failed, this prefers our message, unless that says only that the peer failed. */
    private static Optional<String> failure(RailMeasurement.CheckRun run) {
        Optional<String> theirs = run.theirs() instanceof CheckOutcome.Failed failed
                ? Optional.of(AT_THE_PEER + failed.message())
                : Optional.empty();
        if (run.ours() instanceof CheckOutcome.Failed ours && (theirs.isEmpty() || !ours.causedByOtherSide())) {
            return Optional.of(VerifyProtocol.shorten(ours.message()));
        }
        return theirs;
    }

    private Finding judgeFigure(Check check, double figure, Rail.Shared rail) {
        return switch (check.kind) {
            case REACHABILITY -> Finding.pass(check.label, "answered");
            case DATA -> Finding.pass(check.label, "intact both ways");
            case BANDWIDTH -> judgeBandwidth(check, figure, rail);
            case LATENCY -> Finding.pass(check.label, Decimals.plain(figure) + " usec");
        };
    }

    private Finding judgeBandwidth(Check check, double figure, Rail.Shared rail) {
        double link = Math.min(rail.ours().gigabits(), rail.theirs().gigabits());
        double least =
                agreed.least(link, Math.min(rail.ours().mtu(), rail.theirs().mtu()));
        if (least == 0) {
            return Finding.fail(
                    check.label, Decimals.plain(figure) + " Gb/s, but the link's rate is unknown. Pass --min-gbps.");
        }
        String text = Decimals.plain(figure) + " Gb/s on a link of " + Decimals.plain(link) + "; the pass mark is "
                + Decimals.plain(least);
        return figure >= least
                ? Finding.pass(check.label, text)
                : Finding.fail(
                        check.label,
                        text
                                + ". If counters moved, look for packet loss; if none, check the PCIe link's width and the NUMA node.");
    }
}
