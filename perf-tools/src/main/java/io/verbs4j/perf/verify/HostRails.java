package io.verbs4j.perf.verify;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortChoice;
import io.verbs4j.perf.host.PortView;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The rails that one host offers for the test.
 *
 * @param whyNone the cause and its cure if there is no rail, else null
 */
record HostRails(List<Rail> rails, @Nullable String whyNone) {
    /** Finds the rails of the named devices, or of all devices if none is named. */
    static HostRails find(Path sys, List<String> devices) {
        Inventory inventory = Inventory.take(sys);
        List<PortView> ports = inventory.ports().stream()
                .filter(port -> devices.isEmpty() || devices.contains(port.device()))
                .toList();
        List<Rail> rails = ports.stream()
                .filter(PortView::isActive)
                .flatMap(port -> Rail.of(port).stream())
                .limit(Rail.MAX_RAILS)
                .toList();
        return new HostRails(rails, rails.isEmpty() ? explainNone(inventory, ports) : null);
    }

    private static String explainNone(Inventory inventory, List<PortView> ports) {
        if (ports.isEmpty()) {
            return inventory.whyNoPorts().orElse("") + " "
                    + String.join(" ", inventory.unusable().values());
        }
        return ports.stream()
                .map(port -> port.isActive()
                        ? port.name()
                                + " has no routable GID in this network namespace: attach an interface with macvlan, host-device or SR-IOV."
                        : PortChoice.fault(port.name(), port.link()))
                .collect(Collectors.joining(" "));
    }
}
