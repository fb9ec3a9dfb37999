package io.verbs4j.check.verify;

import io.verbs4j.check.baseline.Baseline;
import io.verbs4j.check.baseline.RailCount;
import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.net.PeerException;
import io.verbs4j.tools.support.Phrases;
import java.util.List;
import java.util.Optional;

/**
 * The two hosts of a measurement, within the baseline that they are judged by.
 *
 * @param hosts their positions in the baseline
 * @param names what messages call them
 */
public record HostPair(Baseline baseline, Both<Integer> hosts, Both<String> names) {
    /** Judges each rail. It refuses a measurement that names a port which was never offered. */
    public List<RailJudgement> judge(PairMeasurement measured) {
        return measured.rails().stream()
                .map(rail -> new RailJudgement(
                        rail,
                        new Both<>(portOf(rail, Side.CLIENT), portOf(rail, Side.SERVER)),
                        this,
                        measured.criteria()))
                .toList();
    }

    private PortInfo portOf(RailMeasurement rail, Side side) {
        List<PortInfo> ports = baseline.host(hosts.at(side)).ports();
        int index = rail.ends().at(side).port();
        if (index < 0 || index >= ports.size() || !ports.get(index).isUsable()) {
            throw PeerException.garbled();
        }
        return ports.get(index);
    }

    /** Returns a failure if the pair has no rail, or fewer than the user asked for. */
    public Optional<Finding> checkRailCount(List<RailJudgement> rails, RailCount wanted) {
        Both<Inventory> inventories = hosts.map(baseline::host);
        if (inventories.stream().anyMatch(host -> host.usable().isEmpty())) {
            return Optional.empty();
        }
        if (rails.isEmpty()) {
            return Optional.of(Finding.fail(
                    "rails",
                    "The two hosts share no network: " + describe(Side.CLIENT) + ", and " + describe(Side.SERVER) + ".",
                    "Attach both to the same one."));
        }
        long count = rails.stream()
                .filter(rail -> rail.ports().stream().allMatch(wanted::counts))
                .count();
        return count >= wanted.needed()
                ? Optional.empty()
                : Optional.of(Finding.fail(
                        "rails",
                        "The two sides share " + wanted.describe(count, "rail") + ", not " + wanted.needed() + ".",
                        "Run 'verbs4j doctor' on both."));
    }

    String hostAt(Side side) {
        return baseline.name(hosts.at(side));
    }

    /** Files a finding under one side's host. */
    Finding on(Side side, Finding finding) {
        return finding.on(hostAt(side), "On " + names.at(side));
    }

    private String describe(Side side) {
        return names.at(side) + " has "
                + Phrases.list(baseline.host(hosts.at(side)).usable().stream()
                        .map(port -> port.describeNetwork() + " at " + Phrases.gbps(port.rate()))
                        .distinct()
                        .toList());
    }
}
