package io.verbs4j.check.verify;

import io.verbs4j.check.baseline.Expectation;
import io.verbs4j.check.verify.RailMeasurement.Sample;
import io.verbs4j.check.verify.RailMeasurement.Sum;
import io.verbs4j.tools.host.PortInfo;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Adds up the EFAs that were loaded at once. */
final class InstanceSum {
    private InstanceSum() {}

    /** Returns null unless the rail is on EFA. */
    static @Nullable Sum of(Rail rail, Map<Rail, Both<Sample>> loaded) {
        if (!rail.ports.client().isEfa()) {
            return null;
        }
        List<Rail> rails = loaded.keySet().stream()
                .filter(each -> each.ports.client().isEfa())
                .toList();
        double gbps = Double.POSITIVE_INFINITY;
        double expected = rails.stream()
                .mapToDouble(each -> Math.min(
                        each.ports.client().dataRate(), each.ports.server().dataRate()))
                .sum();
        for (Side side : Side.values()) {
            gbps = Math.min(
                    gbps,
                    rails.stream()
                            .mapToDouble(each -> Objects.requireNonNull(loaded.get(each))
                                    .at(side)
                                    .gbps())
                            .sum());
            PortInfo port = rail.ports.at(side);
            expected = Math.min(expected, Objects.requireNonNull(port.efa()).instanceDataRate());
            // An instance hides which devices share a way to the CPU, so all may.
            if (rails.stream().anyMatch(each -> each.memoryPaths.at(side) == MemoryPath.THROUGH_CPU)) {
                expected = Math.min(expected, MemoryPath.THROUGH_CPU.limit(Expectation.of("", port, port)));
            }
        }
        return new Sum(rails.size(), gbps, expected);
    }
}
