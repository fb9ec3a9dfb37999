package io.verbs4j.check.checks;

import io.verbs4j.tools.host.FrontEnd;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.InventoryReader;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Selection;
import io.verbs4j.tools.support.ToolException;
import java.nio.file.Path;
import java.time.Instant;

/** Takes the inventory that the checks judge. It has no front-end ports, and a port that was uncabled on purpose looks like a spare. */
public final class CheckedInventory {
    private CheckedInventory() {}

    /** The path is where sysfs is mounted. */
    public static Inventory take(Path sys, Selection selection) {
        Inventory host = new InventoryReader(sys, selection).take();
        return FrontEnd.leftOutOf(withSpares(host, sys), selection);
    }

    private static Inventory withSpares(Inventory host, Path sys) {
        if (host.ports().stream().noneMatch(PortInfo::hadLink)) {
            return host;
        }
        MonitorState state;
        try {
            state = MonitorState.read(MonitorState.directory()).seeing(sys, Instant.now());
        } catch (ToolException unreadable) {
            return host; // RecentEventsCheck says so.
        }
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
                                .map(known::downsUntil)
                                .orElse(0L)
                        == 0;
    }
}
