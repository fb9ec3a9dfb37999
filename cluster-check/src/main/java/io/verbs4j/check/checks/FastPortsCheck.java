package io.verbs4j.check.checks;

import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Phrases;
import java.util.List;

/** Fails a host on which only a slow port works, such as the management port, since jobs would fall back on that. */
final class FastPortsCheck implements HostCheck {
    static final String NAME = Design.FAST_PORTS;

    /** A port below this rate is never taken for a compute port that has failed. */
    private static final double MIN_FAST_RATE = 100;

    @Override
    public List<Finding> examine(Host host) {
        double working = host.inventory.topRate();
        double workingPcie = host.inventory.usable().stream()
                .mapToDouble(FastPortsCheck::maxPcie)
                .max()
                .orElse(0);
        List<PortInfo> fast = host.inventory.ports().stream()
                .filter(port -> {
                    // A port that is down reports 10 or 40 Gb/s whatever it is, so its card's PCIe link must speak for
                    // it.
                    double rate = Math.max(port.rate(), maxPcie(port) > workingPcie ? maxPcie(port) / 2 : 0);
                    return !port.isUsable()
                            && !port.lacksSubnetManager()
                            && ((rate >= MIN_FAST_RATE && rate > 1.5 * working) || isLostRail(port, host.inventory));
                })
                .toList();
        if (fast.isEmpty() || working == 0) {
            return List.of();
        }
        String ports = Phrases.list(fast.stream()
                .map(port -> port.name() + " " + port.whyUnusable())
                .toList());
        return List.of(Finding.fail(
                        NAME,
                        "No fast port works: " + ports + ". The fastest that works has " + Phrases.gbps(working)
                                + (hasOnlyFrontEnd(host.inventory) ? ", and holds the default route." : "."),
                        fast.getFirst().cure()
                                + " If those ports are meant to be unused, leave them out with --exclude.")
                .needing(fast.stream().anyMatch(PortInfo::hadLink) ? Finding.Action.DRAIN : Finding.Action.REPAIR));
    }

    @Override
    public List<Finding> examineBeforeTests(Host host) {
        return examine(host);
    }

    /** The other port of the front-end card may well be spare, since InfiniBand is such a card's factory setting. */
    private static boolean isLostRail(PortInfo port, Inventory host) {
        return port.isInfiniband()
                && hasOnlyFrontEnd(host)
                && host.usable().stream().noneMatch(other -> slotOf(other).equals(slotOf(port)));
    }

    private static boolean hasOnlyFrontEnd(Inventory host) {
        return host.usable().stream().allMatch(port -> port.isEthernet() && port.defaultRoute());
    }

    private static String slotOf(PortInfo port) {
        return port.pcie() == null ? port.device() : port.pcie().slot();
    }

    private static double maxPcie(PortInfo port) {
        return port.pcie() == null ? 0 : port.pcie().maxGbps();
    }
}
