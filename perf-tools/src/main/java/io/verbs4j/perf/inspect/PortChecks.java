package io.verbs4j.perf.inspect;

import io.verbs4j.perf.compare.SiblingComparison;
import io.verbs4j.perf.host.GidInfo;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortCounters;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks that each port is active, has an address, and is no worse than its card and its siblings suggest. */
record PortChecks(Inventory inventory) {
    List<Finding> run() {
        SiblingComparison siblings = new SiblingComparison(0, inventory);
        List<Finding> findings =
                new ArrayList<>(siblings.fastPortsAllOut().stream().toList());
        for (PortInfo port : inventory.ports()) {
            if (port.isActive()) {
                findings.add(Finding.pass(
                        "port",
                        port.name() + " is active at " + port.describeRate() + ", with MTU " + port.mtu() + "."));
            }
            findings.add(!port.isUsable() ? unusable(port) : port.isEthernet() ? gid(port) : lid(port));
            Stream.of(
                            siblings.slowerThanSiblings(port),
                            SiblingComparison.belowPcieMaximum(port),
                            SiblingComparison.degradedBond(port),
                            SiblingComparison.saturatedCounters(port),
                            lifetimeCounters(port))
                    .flatMap(Optional::stream)
                    .forEach(findings::add);
        }
        return findings;
    }

    /** Many hosts have a spare port, and a pod sees the ports of other pods, so this fails only if no port is usable. */
    private Finding unusable(PortInfo port) {
        return new Finding(
                inventory.usable().isEmpty() ? Finding.Status.FAIL : Finding.Status.WARN,
                port.isDown() ? "port" : port.isActive() ? "GID" : "subnet manager",
                port.name() + " " + port.whyUnusable() + (port.isActive() ? ", so no peer can reach it. " : ". ")
                        + port.cure());
    }

    private static Finding lid(PortInfo port) {
        return Finding.pass("subnet manager", port.name() + " has LID " + port.lid() + ".");
    }

    private static Finding gid(PortInfo port) {
        GidInfo best = port.preferredGid().orElseThrow();
        // Every RoCE port has a link-local IPv6 GID, even if its interface was never given an address.
        boolean hasOwnAddress = best.isIpv4() || !best.network().isEmpty();
        if (best.version().equals(GidInfo.ROCE_V2) && hasOwnAddress) {
            return Finding.pass("GID", port.name() + " has " + best.describe() + ".");
        }
        return Finding.warn(
                "GID",
                port.name() + " has only " + best.describe()
                        + ", which no router carries. Give its interface an IP address, and enable RoCE v2.");
    }

    /** A total alone is no fault, since it may be years old. {@code verify} watches for growth. */
    private static Optional<Finding> lifetimeCounters(PortInfo port) {
        return port.counters().isEmpty()
                ? Optional.empty()
                : Optional.of(Finding.pass(
                        "counters",
                        port.name() + " has these totals since its last reset: "
                                + PortCounters.describe(port.counters(), _ -> true, "") + "."));
    }
}
