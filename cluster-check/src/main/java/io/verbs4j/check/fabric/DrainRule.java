package io.verbs4j.check.fabric;

import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Outcome;
import io.verbs4j.check.model.Subject;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Phrases;
import java.util.BitSet;
import java.util.List;

/** Decides whether failed tests are evidence enough against a port to drain its host, and keeps the list of such hosts within its cap. */
record DrainRule(ClusterJudge judge, ClusterJudge.Diagnosis diagnosis, BitSet present) {
    /** A port that misses its mark by a little is worth a look, but its host still serves jobs. */
    private static final double MAX_PERCENT_OF_LINK = 80;

    /** Among more hosts than this, two partners of a port may both be behind one bad switch. */
    private static final int FEW_HOSTS = 4;

    private static final int MIN_DEFAULT_CAP = 2;
    private static final int MAX_DEFAULT_CAP = 16;

    /** Returns whether only a test alone is still needed. Each condition rules out a fault of the switches that would look the same. */
    boolean isAgainstPort(Fault fault) {
        TestGraph graph = judge.graph;
        Passes passes = diagnosis.passes();
        int port = fault.ports().getFirst();
        // Without a switch, a port has only one partner, which may be the one at fault.
        if (fault.scope() != Fault.Scope.PORT
                || graph.rateOf(port) == 0
                || passes.isProven(port)
                || diagnosis.cabling().isSwitchless()) {
            return false;
        }
        Evidence evidence = graph.evidence(List.of(port), _ -> true);
        Outcome failure = evidence.commonestFailure();
        boolean followedIt = evidence.failedPartners.stream()
                        .filter(passes::isProven)
                        .filter(partner -> failure != Outcome.UNREACHABLE || haveSamePartitions(port, partner))
                        .count()
                >= (judge.names.size() > FEW_HOSTS ? 3 : 2);
        // The only working port of a switch cannot be told from that switch.
        boolean hasSoundNeighbour = judge.nearestSound(port, passes, present)
                .filter(other -> judge.layout.areNear(graph.hostOf(port), graph.hostOf(other)))
                .isPresent();
        // The ports of a switch with bad uplinks would have passed with each other.
        boolean isApartFromOthers = diagnosis.located().faults.stream()
                .filter(other -> !other.equals(fault)
                        && graph.railOf(other.ports().getFirst()).equals(graph.railOf(port)))
                .flatMap(other -> other.groups().stream())
                .allMatch(group -> group.stream().anyMatch(evidence.failedPartners::contains));
        return followedIt && hasSoundNeighbour && isApartFromOthers && (failure != Outcome.SLOW || isSlowItself(port));
    }

    /** The subnet manager sets a port's partitions, and may have given a healthy host to another tenant. */
    private boolean haveSamePartitions(int port, int partner) {
        return judge.graph
                .infoOf(port)
                .map(PortInfo::partitions)
                .equals(judge.graph.infoOf(partner).map(PortInfo::partitions));
    }

    private boolean isSlowItself(int port) {
        TestGraph graph = judge.graph;
        return graph.meanPercentOfFailures(port) < MAX_PERCENT_OF_LINK
                && showsAllTraffic(graph.infoOf(port).orElseThrow())
                && hasKnownMark(graph.infoOf(port).orElseThrow())
                && (!judge.shares
                        || graph.slowPartnersWithoutACrowd(port).stream()
                                        .distinct()
                                        .count()
                                > 1)
                // Static routes go by the destination, so a bad link between switches slows only what comes to some
                // ports.
                && (judge.history.isSlowToSend(port, judge.shares) || judge.history.hasFailedUnderItsOwnSwitch(port));
    }

    /** An instance of an unknown type may have less bandwidth by design than its EFAs report. */
    private static boolean hasKnownMark(PortInfo port) {
        return port.efa() == null || port.efa().knowsBandwidth();
    }

    /** A neighbour's job would go unseen on a port whose counters are hidden, or on another function of its card. */
    private static boolean showsAllTraffic(PortInfo port) {
        return !port.countersHidden() && !port.isVirtualFunction();
    }

    /** Returns a tenth of the hosts, within limits that suit a handful of hosts and thousands. */
    static int defaultCap(int hosts) {
        return Math.min(hosts / 2, Math.clamp(hosts / 10, MIN_DEFAULT_CAP, MAX_DEFAULT_CAP));
    }

    static long countHostsToDrain(List<Finding> findings) {
        return findings.stream()
                .filter(finding -> finding.action() == Finding.Action.DRAIN)
                .map(finding -> finding.subject().host())
                .distinct()
                .count();
    }

    /** Above the cap, a cause that the hosts share is likelier than so many faults, and draining would do more harm than they do. */
    static void applyCap(List<Finding> findings, int cap) {
        long hosts = countHostsToDrain(findings);
        if (hosts > cap) {
            findings.replaceAll(finding -> finding.action() != Finding.Action.DRAIN
                    ? finding
                    : finding.withoutDraining().withCure(finding.cure() + " Only --max-drain keeps it off the list."));
            findings.add(Finding.warn(
                            "drain",
                            "No host is listed for draining, since " + Phrases.count(hosts, "host")
                                    + " would be, and the cap is " + cap + ".",
                            "Look for a cause that they share, or raise --max-drain.")
                    .about(Subject.CLUSTER));
        }
    }
}
