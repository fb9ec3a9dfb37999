package io.verbs4j.check.baseline;

import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Subject;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Phrases;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;

/** Compares the firmware of each card with that of all other such cards, on its own host and on the others. */
final class FirmwareComparison {
    private FirmwareComparison() {}

    /** Gives at most one warning for each host and version. Among equally common versions the first host's counts. */
    static void compare(List<Inventory> hosts, List<Integer> members, BiConsumer<Integer, Finding> onFinding) {
        Map<String, Map<String, Integer>> versionsByProduct = new HashMap<>();
        for (int host : members) {
            for (PortInfo port : hosts.get(host).usable()) {
                versionsByProduct
                        .computeIfAbsent(productOf(port), _ -> new LinkedHashMap<>())
                        .merge(port.firmware(), 1, Integer::sum);
            }
        }

        for (int host : members) {
            Map<List<String>, Set<String>> devicesByVersions = new LinkedHashMap<>();
            for (PortInfo port : hosts.get(host).usable()) {
                String usual = usualVersion(port, versionsByProduct);
                if (!usual.isEmpty() && !usual.equals(port.firmware())) {
                    devicesByVersions
                            .computeIfAbsent(List.of(port.firmware(), usual), _ -> new LinkedHashSet<>())
                            .add(port.device());
                }
            }
            devicesByVersions.forEach((versions, devices) -> onFinding.accept(
                    host,
                    Finding.warn(
                                    "firmware",
                                    "The firmware of " + Phrases.list(List.copyOf(devices)) + " is "
                                            + versions.getFirst() + ", but other such cards have " + versions.getLast()
                                            + ".",
                                    "Bring them to one version.")
                            .about(Subject.ofHost("").withPart(versions.getFirst()))));
        }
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
