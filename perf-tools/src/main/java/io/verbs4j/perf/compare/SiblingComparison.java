package io.verbs4j.perf.compare;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PcieLink;
import io.verbs4j.perf.host.PortCounters;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Phrases;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds what is wrong with a host by its own evidence: by comparing each port with the host's other ports, and with what
 * its own card can do.
 *
 * @param number the host's position in the list of hosts
 */
public record SiblingComparison(int number, Inventory host) {
    /** A port below this rate is never taken for a compute port that has failed. */
    private static final double MIN_FAST_RATE = 100;

    /** Returns the findings that matter when other hosts have been compared too, and so leaves out what is by design. */
    List<Deviation> forCluster(RailCount wanted) {
        List<Deviation> found = new ArrayList<>();
        for (Inventory.Unusable device : host.unusable()) {
            if (device.stuck()) {
                found.add(new Deviation(number, device.device(), Finding.fail("driver", device.reason())));
            }
        }
        if (host.usable().isEmpty()) {
            found.add(new Deviation(number, "", Finding.fail("rails", "No port is usable. " + host.whyNoneIsUsable())));
            return found;
        }
        fastPortsAllOut()
                .or(() -> wanted.check(host))
                .ifPresent(finding -> found.add(new Deviation(number, "", finding)));
        List<PortInfo> slow = host.usable().stream()
                .filter(port -> slowerThanSiblings(port).isPresent())
                .toList();
        for (PortInfo port : host.ports()) {
            // Several equally slow ports, on every host, are usually its storage ports.
            boolean odd = slow.size() == 1 || (port.lanes() == 1 && !port.isEthernet());
            Stream.of(
                            slowerThanSiblings(port).filter(_ -> odd),
                            limitedByPcie(port),
                            degradedBond(port),
                            saturatedCounters(port),
                            untestable(port))
                    .flatMap(Optional::stream)
                    .forEach(finding -> found.add(new Deviation(number, port.device(), finding)));
        }
        return found;
    }

    /** Fails a host on which only a slow port works, such as the management port, since jobs would fall back on that. */
    public Optional<Finding> fastPortsAllOut() {
        double working = host.topRate();
        double workingPcie = host.usable().stream()
                .mapToDouble(SiblingComparison::maxPcie)
                .max()
                .orElse(0);
        List<PortInfo> fast = host.ports().stream()
                .filter(port -> !port.isUsable())
                .filter(port -> {
                    // A port that is down reports 10 or 40 Gb/s whatever it is, so its card's PCIe link must speak for
                    // it.
                    double rate = Math.max(port.rate(), maxPcie(port) > workingPcie ? maxPcie(port) / 2 : 0);
                    return rate >= MIN_FAST_RATE && rate > 1.5 * working;
                })
                .toList();
        if (fast.isEmpty() || working == 0) {
            return Optional.empty();
        }
        return Optional.of(Finding.fail(
                "fast ports",
                "No fast port works: "
                        + Phrases.list(fast.stream()
                                .map(port -> port.name() + " " + port.whyUnusable())
                                .toList())
                        + ". The fastest that works has " + Phrases.gbps(working) + ". "
                        + fast.getFirst().cure()
                        + " If those ports are meant to be unused, leave them out with --exclude."));
    }

    private static double maxPcie(PortInfo port) {
        return port.pcie() == null ? 0 : port.pcie().maxGbps();
    }

    /** Warns of a usable port that is slower than another on the same kind of card. */
    public Optional<Finding> slowerThanSiblings(PortInfo port) {
        return host.usable().stream()
                .filter(other -> port.isUsable()
                        && other.gbps() > port.gbps()
                        && other.linkLayer().equals(port.linkLayer())
                        && other.model().equals(port.model())
                        && other.board().equals(port.board()))
                .max(Comparator.comparingDouble(PortInfo::gbps))
                .map(
                        faster -> Finding.warn(
                                "link rate",
                                port.name() + " runs at " + port.describeRate() + ", but " + faster.name()
                                        + ", on the same kind of card, runs at " + faster.describeRate()
                                        + ". Unless that is by design, reseat or replace its cable, and check the switch port."));
    }

    /** Warns of a card whose PCIe link is narrower than it can be, or too slow for its port. */
    public static Optional<Finding> belowPcieMaximum(PortInfo port) {
        PcieLink pcie = port.pcie();
        if (pcie == null || pcie.gbps() == 0 || !port.isUsable()) {
            return Optional.empty();
        }
        boolean limits = pcie.gbps() < port.dataRate();
        if (pcie.width() >= pcie.maxWidth() && !(limits && pcie.speed() < pcie.maxSpeed())) {
            return Optional.empty();
        }
        return Optional.of(Finding.warn(
                "PCIe",
                port.name() + " has a PCIe link of " + pcie.describe() + ", but its card can do " + pcie.describeMax()
                        + "."
                        + (limits
                                ? " That carries about " + Math.round(pcie.gbps()) + " of the port's "
                                        + Phrases.gbps(port.rate()) + "."
                                : "")
                        + " Unless its slot allows no more, reseat the card."));
    }

    private static Optional<Finding> limitedByPcie(PortInfo port) {
        return belowPcieMaximum(port)
                .filter(_ -> port.pcie() != null && port.pcie().gbps() < port.dataRate());
    }

    /** Warns of a bond that has a member down. */
    public static Optional<Finding> degradedBond(PortInfo port) {
        return Optional.ofNullable(port.aggregation())
                .filter(bond -> bond.members().stream().anyMatch(member -> member.gbps() == 0))
                .map(bond -> Finding.warn(
                        "bond",
                        port.name() + " is " + bond.describe() + ". Check that member's cable and switch port."));
    }

    /** Warns of counters that can show no further errors. */
    public static Optional<Finding> saturatedCounters(PortInfo port) {
        String stuck = PortCounters.describe(
                port.counters(),
                name -> PortCounters.isAtMaximum(name, port.counters().getOrDefault(name, 0L)),
                "");
        return stuck.isEmpty()
                ? Optional.empty()
                : Optional.of(Finding.warn(
                        "counters",
                        port.name() + " has a counter stuck at its maximum, which hides new errors: " + stuck
                                + ". Reset it with 'perfquery -R', and see whether it grows again."));
    }

    /** A port that is down is taken to be unused, but one with a link should have been testable. */
    private static Optional<Finding> untestable(PortInfo port) {
        return port.isUsable() || port.isDown()
                ? Optional.empty()
                : Optional.of(Finding.warn(
                        "port", port.name() + " was not tested: it " + port.whyUnusable() + ". " + port.cure()));
    }
}
