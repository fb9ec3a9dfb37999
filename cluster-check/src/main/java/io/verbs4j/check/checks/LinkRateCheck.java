package io.verbs4j.check.checks;

import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.baseline.KindComparison;
import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.host.PortInfo;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds a usable port that is slower than another on the same kind of card. It is only a warning if the cards do not tell their product. */
final class LinkRateCheck implements HostCheck {
    @Override
    public List<Finding> examine(Host host) {
        return host.eachPort(port -> host.inventory.usable().stream()
                .filter(other -> port.isUsable()
                        // An instance's EFAs may differ by design, and have no cable to look at.
                        && !port.isEfa()
                        && other.gbps() > port.gbps()
                        && port.aggregation() == null
                        && other.aggregation() == null
                        && other.linkLayer().equals(port.linkLayer())
                        && other.model().equals(port.model())
                        && other.board().equals(port.board()))
                .max(Comparator.comparingDouble(PortInfo::gbps))
                .map(faster -> judge(port, faster).with(Map.of("gbps", port.gbps(), "expected_gbps", faster.gbps())))
                .or(() -> oneLane(port)));
    }

    @Override
    public List<Finding> examineBeforeTests(Host host) {
        return examine(host);
    }

    /** It needs no faster port to compare with, since every link of a cluster may have trained that way. */
    private static Optional<Finding> oneLane(PortInfo port) {
        return port.isUsable() && port.runsInfinibandOnOneLane()
                ? Optional.of(Finding.fail(
                        KindComparison.RATE,
                        port.name() + " runs at " + port.describeRate() + ", on one lane.",
                        "Check its cable and switch port. " + Design.DECLARE))
                : Optional.empty();
    }

    private static Finding judge(PortInfo port, PortInfo faster) {
        String text = port.name() + " runs at " + port.describeRate() + ", but " + faster.name()
                + ", on the same kind of card, runs at " + faster.describeRate() + ".";
        String cure = "Reseat or replace its cable, and check the switch port.";
        if (port.runsInfinibandOnOneLane()) {
            return Finding.damage(KindComparison.RATE, text, cure);
        }
        return Finding.of(
                port.isSameCardAs(faster) ? Finding.Status.FAIL : Finding.Status.WARN,
                KindComparison.RATE,
                text,
                cure + " " + Design.DECLARE);
    }
}
