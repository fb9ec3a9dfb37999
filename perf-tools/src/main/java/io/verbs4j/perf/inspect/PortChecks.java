package io.verbs4j.perf.inspect;

import io.verbs4j.GidEntry;
import io.verbs4j.GidType;
import io.verbs4j.PortState;
import io.verbs4j.perf.host.Gids;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortChoice;
import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Decimals;
import java.util.List;

/** Checks that each port is active and has an address: a LID on InfiniBand, or a routable GID on RoCE. */
record PortChecks(Inventory inventory) {
    List<Finding> run() {
        return inventory.ports().stream().flatMap(port -> check(port).stream()).toList();
    }

    private List<Finding> check(PortView port) {
        if (port.link().state() == PortState.DOWN) {
            // Many hosts have a spare port, so this is a failure only if no port is active.
            Finding.Status status = inventory.active().isEmpty() ? Finding.Status.FAIL : Finding.Status.WARN;
            return List.of(new Finding(status, "port", PortChoice.fault(port.name(), port.link())));
        }
        if (!port.isActive()) {
            return List.of(Finding.fail("subnet manager", PortChoice.fault(port.name(), port.link())));
        }
        Finding active = Finding.pass(
                "port",
                port.name() + " is active at " + Decimals.plain(port.link().gigabitsPerSecond()) + " Gb/s, with MTU "
                        + port.link().activeMtu().bytes() + ".");
        return List.of(active, port.isEthernet() ? gid(port) : lid(port));
    }

    private static Finding lid(PortView port) {
        return Finding.pass(
                "subnet manager", port.name() + " has LID " + port.link().lid() + ".");
    }

    private static Finding gid(PortView port) {
        if (!port.isAddressable()) {
            return Finding.warn(
                    "GID",
                    port.name() + " has no GID that is usable in this network namespace, so peers cannot reach it."
                            + " Attach an interface with macvlan, host-device or SR-IOV, or use the host's network,"
                            + " and give it an IP address.");
        }
        GidEntry best = port.preferred().orElseThrow();
        // Every RoCE port has a link-local IPv6 GID, even if its interface was never given an address.
        boolean hasOwnAddress = best.gid().isIpv4() || !Gids.isLinkLocal(best.gid());
        if (best.type() == GidType.ROCE_V2 && hasOwnAddress) {
            return Finding.pass("GID", port.name() + " has " + best + ".");
        }
        return Finding.warn(
                "GID",
                port.name() + " has only " + best
                        + ", which no router carries. Give its interface an IP address, and enable RoCE v2.");
    }
}
