package io.verbs4j.check.verify;

import io.verbs4j.check.model.Finding;
import io.verbs4j.check.verify.RailMeasurement.Bandwidth;
import io.verbs4j.check.verify.RailMeasurement.Problem;
import io.verbs4j.check.verify.RailMeasurement.Sample;
import io.verbs4j.tools.host.EfaInfo;
import io.verbs4j.tools.host.GidInfo;
import io.verbs4j.tools.host.PortCounters;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Decimals;
import io.verbs4j.tools.support.Phrases;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Words the findings of one rail.
 *
 * @param hosts what the messages call the two hosts
 */
record RailMessages(RailMeasurement measured, Both<PortInfo> ports, Both<String> hosts) {
    private static final String MORE_CORES = "Give it cores of its own, or raise --seconds.";

    /** A round trip of a NIC takes microseconds, so this much is the time that a process waited for a core, or a link between cities. */
    static final double IMPOSSIBLE_USEC = 1000;

    Finding passed(Check check) {
        double usec = check == Check.WRITE_LATENCY
                ? measured.writeUsec()
                : check == Check.READ_LATENCY ? measured.readUsec() : 0;
        if (usec >= IMPOSSIBLE_USEC && ports.stream().noneMatch(PortInfo::software)) {
            return Finding.unchecked(
                    check.labelOn(ports),
                    "The " + check.labelOn(ports) + " of " + Decimals.plain(usec) + " usec on "
                            + ports.client().name() + " is not judged, since no local network takes that long.",
                    "Give the processes cores of their own.");
        }
        return Finding.pass(
                check.labelOn(ports),
                switch (check) {
                    case PING -> "answered";
                    case WRITE_LATENCY -> Decimals.plain(measured.writeUsec()) + " usec";
                    case READ_LATENCY -> Decimals.plain(measured.readUsec()) + " usec";
                    default -> "intact both ways";
                });
    }

    Finding failed(Problem problem) {
        return Finding.fail(
                        problem.check().labelOn(ports),
                        problem.message(),
                        problem.culprit() != null
                                ? ""
                                : problem.check() == Check.PING
                                        ? cureForSilence()
                                        : counters().orElse(""))
                .needing(problem.action());
    }

    private String cureForSilence() {
        if (ports.client().isEfa()) {
            return "Most often the security group does not admit itself. " + EfaInfo.OPEN_THE_GROUP
                    + " Both instances must be in it, and in one availability zone.";
        }
        if (ports.client().isEthernet()) {
            return "It was sent from " + gid(Side.CLIENT) + " to " + gid(Side.SERVER)
                    + ". Check the route, the VLAN, and"
                    + " that UDP port 4791 is open. If the network passes only one traffic class, give it with --tclass.";
        }
        Both<String> partitions = ports.map(PortInfo::describePartitions);
        return "Check that both ports are on one fabric and in one partition. "
                + (partitions.client().equals(partitions.server())
                        ? "Both have " + partitions.client()
                        : hosts.client() + " has " + partitions.client() + ", and " + hosts.server() + " has "
                                + partitions.server())
                + "; --pkey_index chooses the partition, and --sl the service level. If the port leads to no other host,"
                + " leave it out with --exclude.";
    }

    private String gid(Side side) {
        return ports.at(side).gids().stream()
                .filter(gid -> gid.index() == measured.ends().at(side).gidIndex())
                .map(GidInfo::describe)
                .findFirst()
                .orElse("the default GID");
    }

    Finding bandwidth(Check check, Bandwidth bandwidth, PassMarks marks) {
        Sample underLoad = bandwidth.slower();
        String figure = Phrases.gbps(underLoad.gbps());
        if (marks.alone() == 0) {
            return Finding.fail(check.labelOn(ports), figure + ", but the link's rate is unknown.", "Pass --min-gbps.")
                    .needing(Finding.Action.RERUN);
        }
        Sample alone = bandwidth.alone();
        PassMarks.Grade grade = marks.grade(bandwidth);

        String text = figure + " on a link of " + Decimals.plain(marks.link()) + "; the pass mark is "
                + Decimals.plain(marks.alone())
                + (marks.limitedByPcie() ? ", since its PCIe path carries less than the link" : "");
        String retested = text + "." + describeSum(bandwidth, marks)
                + (bandwidth.pcieShare() > 0 ? " It shares a PCIe link with other rails." : "")
                + (alone == null ? "" : " Alone and one way it reached " + Phrases.gbps(alone.gbps()) + ".");
        Map<String, Double> values = Map.of(
                "gbps", Math.rint(underLoad.gbps() * 100) / 100, "expected_gbps", Math.rint(marks.alone() * 100) / 100);
        return switch (grade) {
            case PASSED ->
                Finding.pass(check.labelOn(ports), alone == null && bandwidth.sum() == null ? text : retested);
            case PASSED_ONLY_ALONE ->
                Finding.warn(check.labelOn(ports), retested + " " + starvation(bandwidth, underLoad), MORE_CORES);
            case STARVED ->
                Finding.fail(
                                check.labelOn(ports),
                                retested + " " + starvation(bandwidth, Objects.requireNonNullElse(alone, underLoad)),
                                MORE_CORES)
                        .needing(Finding.Action.RERUN);
            case IMPOSSIBLE ->
                Finding.fail(
                                check.labelOn(ports),
                                Phrases.gbps(bandwidth.fastest()) + " is more than a link of "
                                        + Decimals.plain(marks.link()) + " carries, so it is not judged.",
                                "Check that the two sides are different ports, and that the ports report their rate rightly.")
                        .needing(Finding.Action.RERUN);
            case SLOW_UNDER_LOAD ->
                Finding.fail(
                                check.labelOn(ports),
                                retested + " So it is slow only under load.",
                                counters()
                                        .orElse(
                                                bandwidth.sum() != null
                                                        ? "Check that the instances are in one cluster placement group, and that nothing else uses their network."
                                                        : "No counter of loss or congestion moved, so look for a PCIe link or a switch uplink that the rails share."))
                        .with(values);
            case SLOW ->
                Finding.fail(check.labelOn(ports), retested + direction(check, bandwidth, marks), whySlow(bandwidth))
                        .with(values);
        };
    }

    private static String describeSum(Bandwidth bandwidth, PassMarks marks) {
        RailMeasurement.Sum sum = bandwidth.sum();
        return sum == null || sum.rails() == 1
                ? ""
                : " The instance's devices share its bandwidth, and " + sum.rails() + " carried "
                        + Phrases.gbps(sum.gbps()) + " together, for which the mark is "
                        + Decimals.plain(marks.together()) + ".";
    }

    private String starvation(Bandwidth bandwidth, Sample sample) {
        return "The process on " + hosts.at(bandwidth.slowerSide()) + " had no core for "
                + Math.round(100 * sample.starved())
                + "% of the time, so that says nothing about the network.";
    }

    private String direction(Check check, Bandwidth bandwidth, PassMarks marks) {
        Side poster = bandwidth.slowerSide();
        if (bandwidth.loaded().at(poster.other()).gbps() < marks.alone()) {
            return "";
        }
        Side source = check == Check.WRITE_BANDWIDTH ? poster : poster.other();
        return " Only data from " + hosts.at(source) + " to " + hosts.at(source.other()) + " is slow.";
    }

    private String whySlow(Bandwidth bandwidth) {
        // Slow reads are not tested again alone after slow writes, so the writes speak for both.
        Bandwidth retested =
                bandwidth.alone() == null ? Objects.requireNonNullElse(measured.write(), bandwidth) : bandwidth;
        double best =
                Objects.requireNonNullElse(retested.alone(), retested.slower()).gbps();
        boolean oneMember = ports.stream()
                .flatMap(port -> Stream.ofNullable(port.aggregation()))
                .anyMatch(bond ->
                        bond.gbps() > bond.fastestMember() && Math.abs(best / bond.fastestMember() - 0.93) < 0.1);
        if (oneMember) {
            return "That is the rate of one member of the bond, which seems to have carried all "
                    + Phrases.count(bandwidth.queuePairs(), "queue pair")
                    + ". Check the bond's hash policy on the hosts and on the switches.";
        }
        return counters()
                .orElse(
                        ports.stream().anyMatch(PortInfo::countersHidden)
                                ? "A port's counters are hidden here, so a job that uses it or a bad cable would not show. Test again on the host."
                                : ports.client().isEfa()
                                        ? "No counter of loss or congestion moved. Check that both instances are in one cluster placement group, and replace one that stays slow."
                                        : "No counter of loss or congestion moved, so check the PCIe links with 'verbs4j doctor', and"
                                                + " the switches' uplinks.");
    }

    /** Says which counters moved, and what they mean. */
    private Optional<String> counters() {
        return Stream.of(
                        moved(PortCounters::isPhysical).map(list -> "The link had physical errors: " + list + "."),
                        moved(PortCounters::isLoss)
                                .map(list -> "Packets were lost and sent again: " + list
                                        + ". Check the cables and the switches' drop counters"
                                        + (ports.client().isEthernet() ? ", and PFC." : ".")),
                        moved(PortCounters::isCongestion)
                                .map(list -> "The path was congested or paused: " + list
                                        + ". Look for an oversubscribed uplink or other traffic."))
                .flatMap(Optional::stream)
                .reduce((one, other) -> one + " " + other);
    }

    private Optional<String> moved(Predicate<String> names) {
        return Stream.of(Side.values())
                .flatMap(side -> Stream.of(
                                PortCounters.describe(measured.ends().at(side).counters(), names, "+"))
                        .filter(list -> !list.isEmpty())
                        .map(list -> list + " on " + hosts.at(side)))
                .reduce((one, other) -> one + "; " + other);
    }
}
