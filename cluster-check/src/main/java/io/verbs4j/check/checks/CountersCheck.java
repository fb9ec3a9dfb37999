package io.verbs4j.check.checks;

import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.host.PortCounters;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Phrases;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Shows a port's error counters, and warns of those that can show no further errors. A total alone is no fault, since it may be years old. */
final class CountersCheck implements HostCheck {
    private static final String NAME = "counters";

    @Override
    public List<Finding> examine(Host host) {
        List<Finding> totals = host.eachPort(port -> port.counters().isEmpty()
                ? Optional.empty()
                : Optional.of(Finding.pass(NAME, port.name() + " has these totals since its last reset.")
                        .with(port.counters())));
        return Stream.concat(examineBeforeTests(host).stream(), totals.stream()).toList();
    }

    @Override
    public List<Finding> examineBeforeTests(Host host) {
        List<String> hidden = host.inventory.usable().stream()
                .filter(PortInfo::countersHidden)
                .map(PortInfo::name)
                .toList();
        List<Finding> findings = new ArrayList<>(stuckAtMaximum(host));
        if (!hidden.isEmpty()) {
            findings.add(Finding.unchecked(
                    "cables",
                    "The cables of " + Phrases.list(hidden)
                            + " were not checked, since their error counters are hidden here.",
                    "To check them, run on the host, or give the pod the host's network, or its /sys at /host/sys."));
        }
        return findings;
    }

    private static List<Finding> stuckAtMaximum(Host host) {
        return host.eachPort(port -> {
            Map<String, Long> stuck = new TreeMap<>(port.counters());
            stuck.entrySet().removeIf(counter -> !PortCounters.isAtMaximum(counter.getKey(), counter.getValue()));
            return stuck.isEmpty()
                    ? Optional.empty()
                    : Optional.of(Finding.warn(
                                    NAME,
                                    port.name() + " has a counter stuck at its maximum, which hides new errors.",
                                    "Reset it with 'perfquery -R', and see whether it grows again.")
                            .with(stuck));
        });
    }
}
