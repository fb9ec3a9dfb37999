package io.verbs4j.check.checks;

import io.verbs4j.check.baseline.KindComparison;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Subject;
import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Phrases;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds the rails that this host's monitor has seen working, and that are now missing, down or slower. */
final class LostRailsCheck implements HostCheck {
    private static final String NAME = "lost card";

    /** A reset of the firmware, or a reload of the driver, takes a device away for less than this. */
    private static final Duration RELOAD = Duration.ofMinutes(2);

    @Override
    public List<Finding> examine(Host host) {
        return examine(host, false);
    }

    /** A card that is missing since a boot may have been taken out. The other hosts of a test show that, by lacking it too. */
    @Override
    public List<Finding> examineBeforeTests(Host host) {
        return examine(host, true);
    }

    private List<Finding> examine(Host host, boolean amongOthers) {
        MonitorState state = host.remembered.state().within(host.demands.selection());
        List<Finding> findings = new ArrayList<>();
        for (KnownCard card : state.cards().stream().filter(KnownCard::rail).toList()) {
            (card.isGone() ? missing(card, host, amongOthers) : refusing(card, host))
                    .map(finding -> finding.about(Subject.ofPort("", card.device(), 0)))
                    .ifPresent(findings::add);
            findings.addAll(host.eachPort(port -> port.device().equals(card.device())
                    ? worse(port, state.of(port).bestGbps(), host)
                    : Optional.empty()));
        }
        return findings;
    }

    private Optional<Finding> missing(KnownCard card, Host host, boolean amongOthers) {
        if (card.pci().isEmpty()) {
            return Optional.empty();
        }
        boolean onTheBus = Files.exists(card.functionIn(host.sys));
        boolean isDamage = onTheBus
                ? Instant.ofEpochSecond(card.goneSince()).plus(RELOAD).isBefore(host.remembered.now())
                : card.vanished() || amongOthers;
        Finding finding = Finding.fail(
                NAME,
                card.device() + " (PCI " + card.pci() + ") used to work, but "
                        + (onTheBus ? "its driver has no RDMA device for it." : "is missing."),
                "Look for the card in 'lspci' and in the kernel log. " + forget(host));
        return Optional.of(isDamage ? finding.needing(Finding.Action.DRAIN) : finding);
    }

    /** A pod sees the devices that it was not given, and cannot open those either. */
    private Optional<Finding> refusing(KnownCard card, Host host) {
        Path nodes = host.sys.resolve("class/infiniband_verbs");
        return host.inventory.unusable().stream()
                .filter(device -> !device.stuck() && device.device().equals(card.device()))
                .filter(_ -> Linux.list(nodes).stream()
                        .anyMatch(node ->
                                Linux.read(nodes.resolve(node + "/ibdev")).equals(card.device())
                                        && Files.isWritable(host.sys.resolveSibling("dev/infiniband/" + node))))
                .findFirst()
                .map(_ -> Finding.fail(
                        NAME, card.device() + " used to work, but cannot be opened.", "See the kernel's log."));
    }

    /** Somebody may have changed the cabling. Ethernet's rate is left alone, since it is set by hand and changes with a bond's members. */
    private Optional<Finding> worse(PortInfo port, double bestGbps, Host host) {
        String cure = "Check its cable and switch port. " + forget(host);
        String before = ", but has run at " + Phrases.gbps(bestGbps) + ".";
        // PortStateCheck reports a port that has had a link since boot.
        if (port.isDown() && !port.hadLink() && bestGbps > 0) {
            return Optional.of(Finding.fail(KindComparison.PORT, port.name() + " is down" + before, cure));
        }
        return port.isActive() && port.isInfiniband() && port.rate() < bestGbps
                ? Optional.of(Finding.fail(
                        KindComparison.RATE, port.name() + " runs at " + port.describeRate() + before, cure))
                : Optional.empty();
    }

    private static String forget(Host host) {
        return "If that is meant, delete " + host.remembered.file() + ".";
    }
}
