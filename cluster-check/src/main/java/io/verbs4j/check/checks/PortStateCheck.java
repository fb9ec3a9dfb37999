package io.verbs4j.check.checks;

import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.baseline.KindComparison;
import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.host.EfaInfo;
import io.verbs4j.tools.host.GidInfo;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PortInfo;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Checks that each port is active, and has an address. */
final class PortStateCheck implements HostCheck {
    @Override
    public List<Finding> examine(Host host) {
        List<Finding> findings = new ArrayList<>();
        for (PortInfo port : host.inventory.ports()) {
            if (port.isActive()) {
                findings.add(Finding.pass(
                                "port",
                                port.name() + " is active at " + port.describeRate() + ", with MTU " + port.mtu() + ".")
                        .about(port));
            }
            Finding finding = (port.isUsable() ? addressOf(port) : unusable(port, host)).about(port);
            if (finding.isFault() || !hasFailedAlready(finding, host)) {
                findings.add(finding);
            }
        }
        return findings;
    }

    /** A port that looks like a spare here needs no warning if an earlier check has failed it. */
    private static boolean hasFailedAlready(Finding finding, Host host) {
        return host.findings.stream()
                .anyMatch(earlier -> earlier.isFault()
                        && earlier.check().equals(finding.check())
                        && earlier.subject().equals(finding.subject()));
    }

    @Override
    public List<Finding> examineBeforeTests(Host host) {
        Inventory inventory = host.inventory;
        if (inventory.usable().isEmpty()) {
            Finding finding = Finding.fail("rails", "No port is usable. " + inventory.whyNoneIsUsable(), "");
            boolean isDead =
                    !inventory.ports().isEmpty() && inventory.ports().stream().allMatch(PortInfo::isDown);
            return List.of(isDead ? finding.needing(Finding.Action.DRAIN) : finding);
        }
        // A port that has never had a link is taken to be unused, but one with a link should have been testable.
        return host.eachPort(port -> Optional.of(port)
                .filter(each -> !each.isUsable())
                .map(each -> unusable(each, host))
                .filter(finding -> finding.isFault() || !port.isDown())
                .map(finding -> finding.isFault()
                        ? finding
                        : Finding.warn(
                                "port", port.name() + " was not tested: it " + port.whyUnusable() + ".", port.cure())));
    }

    /** Many hosts have a spare port, and a pod sees the ports of other pods, so a port fails only if something shows that it is needed. */
    private static Finding unusable(PortInfo port, Host host) {
        Inventory inventory = host.inventory;
        String text = port.name() + " " + port.whyUnusable();
        boolean noneWorks = inventory.usable().isEmpty();
        if (port.isActive()) {
            return Finding.of(
                    noneWorks ? Finding.Status.FAIL : Finding.Status.WARN,
                    "GID",
                    text + ", so no peer can reach it.",
                    port.cure());
        }
        if (port.lacksSubnetManager()) {
            // A front-end port is no rail beside which this one could be a spare.
            return inventory.usable().stream().anyMatch(rail -> !rail.defaultRoute() && rail.rate() > port.rate())
                    ? Finding.warn(KindComparison.SUBNET_MANAGER, text + ".", port.cure())
                    : Finding.fail(
                            KindComparison.SUBNET_MANAGER,
                            text + ".",
                            port.cure() + (noneWorks ? "" : " " + Design.DECLARE));
        }
        if (port.hadLink()) {
            return Finding.damage(
                    KindComparison.PORT, text + ", and has had a link since boot.", port.cure() + howToAccept(host));
        }
        if (noneWorks) {
            // It may never have been cabled.
            return Finding.fail(KindComparison.PORT, text + ".", port.cure());
        }
        if (leavesGpuWithoutPort(port, inventory)) {
            // Some hosts have only every second GPU's port cabled.
            boolean isAlone = inventory.usable().size() > 2
                    && inventory.ports().stream()
                                    .filter(other -> leavesGpuWithoutPort(other, inventory))
                                    .count()
                            == 1;
            String consequence = text + ", so the GPU beside it has no port.";
            return isAlone
                    ? Finding.damage(KindComparison.PORT, consequence, port.cure())
                    : Finding.fail(KindComparison.PORT, consequence, port.cure() + " " + Design.DECLARE);
        }
        return Finding.warn(KindComparison.PORT, text + ".", port.cure());
    }

    private static String howToAccept(Host host) {
        Path directory = MonitorState.directory();
        return host.isLocal() && Files.exists(MonitorState.bootFileIn(directory))
                ? " If that is meant, delete " + MonitorState.fileIn(directory) + " while the monitor runs."
                : "";
    }

    private static boolean leavesGpuWithoutPort(PortInfo port, Inventory inventory) {
        return port.isDown()
                && port.besideGpu()
                && inventory.ports().stream()
                        .noneMatch(other -> !other.isDown() && other.rootPort().equals(port.rootPort()));
    }

    private static Finding addressOf(PortInfo port) {
        EfaInfo efa = port.efa();
        if (efa != null) {
            return Finding.pass("EFA", port.name() + " has " + efa.describeOperations() + ".");
        }
        if (!port.isEthernet()) {
            return Finding.pass("subnet manager", port.name() + " has LID " + port.lid() + ".");
        }
        GidInfo best = port.preferredGid().orElseThrow();
        // Every RoCE port has a link-local IPv6 GID, even if its interface was never given an address.
        return best.version().equals(GidInfo.ROCE_V2)
                        && (best.isIpv4() || !best.network().isEmpty())
                ? Finding.pass("GID", port.name() + " has " + best.describe() + ".")
                : Finding.warn(
                        "GID",
                        port.name() + " has only " + best.describe() + ", which no router carries.",
                        "Give its interface an IP address, and enable RoCE v2.");
    }
}
