package io.verbs4j.perf.compare;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Phrases;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Compares the firmware of each card with that of all other such cards, on its own host and on the others. */
final class FirmwareComparison {
    private FirmwareComparison() {}

    /** Returns at most one warning for each host and version. Among equally common versions the first host's counts. */
    static List<Deviation> of(List<Inventory> hosts, List<Integer> members) {
        Map<String, Map<String, Integer>> versionsByProduct = new HashMap<>();
        for (int host : members) {
            for (PortInfo port : hosts.get(host).usable()) {
                versionsByProduct
                        .computeIfAbsent(productOf(port), _ -> new LinkedHashMap<>())
                        .merge(port.firmware(), 1, Integer::sum);
            }
        }
        List<Deviation> deviations = new ArrayList<>();
        for (int host : members) {
            Map<String, Set<String>> devicesByDifference = new LinkedHashMap<>();
            for (PortInfo port : hosts.get(host).usable()) {
                String usual = usualVersion(port, versionsByProduct);
                if (!usual.equals(port.firmware())) {
                    devicesByDifference
                            .computeIfAbsent(
                                    port.firmware() + ", but other such cards have " + usual,
                                    _ -> new LinkedHashSet<>())
                            .add(port.device());
                }
            }
            devicesByDifference.forEach((difference, devices) -> deviations.add(new Deviation(
                    host,
                    "",
                    Finding.warn(
                            "firmware",
                            "The firmware of " + Phrases.list(List.copyOf(devices)) + " is " + difference
                                    + ". Bring them to one version."))));
        }
        return deviations;
    }

    private static String productOf(PortInfo port) {
        return port.model() + port.board();
    }

    private static String usualVersion(PortInfo port, Map<String, Map<String, Integer>> versionsByProduct) {
        // A file of the first release names no product, so any version that it has is in order.
        Map<String, Integer> versions = versionsByProduct.get("");
        if (versions != null && versions.containsKey(port.firmware())) {
            return port.firmware();
        }
        versions = versions != null ? versions : Objects.requireNonNull(versionsByProduct.get(productOf(port)));
        return Collections.max(versions.entrySet(), Map.Entry.comparingByValue())
                .getKey();
    }
}
