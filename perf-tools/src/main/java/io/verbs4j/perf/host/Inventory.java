package io.verbs4j.perf.host;

import io.verbs4j.Device;
import io.verbs4j.LibraryUnavailableException;
import io.verbs4j.VerbsException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * The RDMA devices that this process can see, sorted by name.
 *
 * @param ports the ports of the devices that can be opened
 * @param unusable for each device that is visible but cannot be opened, the reason
 * @param hasLibrary whether libibverbs could be loaded
 * @param whyNoPorts the cause and its cure, which is present exactly when there are no ports
 */
public record Inventory(
        List<PortView> ports, Map<String, String> unusable, boolean hasLibrary, Optional<String> whyNoPorts) {
    /** Opens and queries every device. {@code sys} is where sysfs is mounted. */
    public static Inventory take(Path sys) {
        // sysfs also lists the devices for which libibverbs has no provider or no device node.
        Set<String> names = new TreeSet<>(Comparator.comparing(Inventory::sortKey));
        names.addAll(Linux.list(Linux.rdmaDevices(sys)));
        Map<String, String> unusable = new LinkedHashMap<>();
        try {
            names.addAll(Device.names());
            if (names.isEmpty()) {
                Device.openFirst().close(); // This throws an exception that says why there is no device.
            }
        } catch (VerbsException failure) {
            names.forEach(name -> unusable.put(name, "The kernel has it, but libibverbs does not work here."));
            return new Inventory(
                    List.of(),
                    unusable,
                    !(failure instanceof LibraryUnavailableException),
                    Optional.of(String.valueOf(failure.getMessage())));
        }
        List<PortView> ports = new ArrayList<>();
        for (String name : names) {
            PortSurvey<PortView> survey = PortSurvey.of(name, port -> PortView.of(port, sys));
            ports.addAll(survey.ports());
            if (survey.failure() != null) {
                unusable.put(name, String.valueOf(survey.failure().getMessage()));
            }
        }
        return new Inventory(
                ports,
                unusable,
                true,
                ports.isEmpty() ? Optional.of("No RDMA device can be opened here.") : Optional.empty());
    }

    /** Pads each number with zeros, so that mlx5_2 sorts before mlx5_10. */
    private static String sortKey(String name) {
        return Pattern.compile("[0-9]+")
                        .matcher(name)
                        .replaceAll(digits ->
                                "0".repeat(Math.max(0, 8 - digits.group().length())) + digits.group())
                + name;
    }

    public List<PortView> active() {
        return ports.stream().filter(PortView::isActive).toList();
    }
}
