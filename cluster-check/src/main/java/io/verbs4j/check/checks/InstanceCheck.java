package io.verbs4j.check.checks;

import io.verbs4j.check.model.Finding;
import java.util.List;
import java.util.stream.Stream;

/** Says so if the bandwidth of an instance with EFA is unknown, since its marks are then those of its devices. */
final class InstanceCheck implements HostCheck {
    @Override
    public List<Finding> examine(Host host) {
        return List.of();
    }

    @Override
    public List<Finding> examineBeforeTests(Host host) {
        boolean unknown = host.inventory.usable().stream()
                .flatMap(port -> Stream.ofNullable(port.efa()))
                .anyMatch(efa -> !efa.knowsBandwidth());
        String type = host.inventory.model().isEmpty() ? "this type of instance" : host.inventory.model();
        return unknown
                ? List.of(Finding.unchecked(
                        "bandwidth",
                        "The bandwidth of " + type
                                + " is unknown, so its marks follow the rates that its devices report, if their driver knows them.",
                        "Set each device's mark with --min-gbps, from the bandwidth that AWS gives it."))
                : List.of();
    }
}
