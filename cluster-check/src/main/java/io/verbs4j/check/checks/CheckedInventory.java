package io.verbs4j.check.checks;

import io.verbs4j.tools.host.FrontEnd;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Selection;
import java.nio.file.Path;

/** Makes the inventory that the checks judge. It has no front-end ports, and a port that was uncabled on purpose looks like a spare. */
final class CheckedInventory {
    private CheckedInventory() {}

    /** The path is where sysfs is mounted. */
    static Inventory of(Inventory host, MonitorState state, Path sys, Selection selection) {
        return FrontEnd.leftOutOf(withSpares(host, state, sys), selection);
    }

    private static Inventory withSpares(Inventory host, MonitorState state, Path sys) {
        return new Inventory(
                host.kind(),
                host.formatVersion(),
                host.ports().stream()
                        .map(port -> isStillUncabled(port, state.of(port), sys) ? port.withoutPastLink() : port)
                        .toList(),
                host.unusable(),
                host.problem(),
                host.host(),
                host.model(),
                host.leftOut());
    }

    /** Its counters show whether it has had a link again while the monitor was stopped. */
    private static boolean isStillUncabled(PortInfo port, KnownPort known, Path sys) {
        return known.uncabled()
                && LinkDowns.of(sys, port, port.counters())
                        .map(reading -> known.downsUntil(reading) == 0
                                && known.with(reading).uncabled())
                        .orElse(true);
    }
}
